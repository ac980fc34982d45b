"""The figures from PyTorch in the tests of the network kernels."""

import torch
from torch import nn
from torch.nn import functional

torch.set_default_dtype(torch.float64)


def wave(shape, frequency):
    return torch.sin(frequency * torch.arange(torch.Size(shape).numel()) + 1).reshape(shape)


def codes(*shape):
    return (torch.arange(torch.Size(shape).numel()) % 3).reshape(shape)


class Then(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def every():
    return Then(lambda outputs: outputs[0])


def last():
    return Then(lambda outputs: outputs[0][:, -1])


def loss_of(output, y):
    if y.is_floating_point():
        return functional.mse_loss(output.reshape(y.shape), y)
    return functional.cross_entropy(output.reshape(-1, 3), y.reshape(-1))


def show(label, x, y, layers, sgd_rate=None, clip=None):
    """Three epochs' losses in batches of 8, and then the first row's output."""
    net = nn.Sequential(*layers)
    count = sum(part.numel() for part in net.parameters())
    nn.utils.vector_to_parameters(wave([count], 1.3) / 2, net.parameters())
    parameters = list(net.parameters())
    optimizer = (
        torch.optim.SGD(parameters, sgd_rate) if sgd_rate else torch.optim.Adam(parameters, 0.01)
    )
    losses = [0.0] * 3
    for epoch in range(3):
        for inputs, targets in zip(x.split(8), y.split(8), strict=True):
            optimizer.zero_grad()
            loss = loss_of(net(inputs), targets)
            loss.backward()
            if clip:
                nn.utils.clip_grad_norm_(parameters, clip)
            optimizer.step()
            losses[epoch] += loss.item() * len(inputs) / len(x)
    print(label, *(f"{figure:.12f}" for figure in losses + net(x).flatten()[:3].tolist()))


def lstm(inputs, hidden):
    return nn.LSTM(inputs, hidden, batch_first=True)


steps = wave([20, 3, 2], 0.7)
dense = [nn.Linear(4, 9), nn.Tanh(), nn.Linear(9, 5), nn.ReLU(), nn.Linear(5, 3)]
show("dense", wave([20, 4], 0.7), codes(20), dense)
show("stacked", steps, codes(20), [lstm(2, 5), every(), lstm(5, 4), last(), nn.Linear(4, 3)])
show("clipped", steps, wave([20, 3], 0.4), [lstm(2, 5), every(), nn.Linear(5, 1)], 0.1, 0.3)
images = [
    *[nn.Conv2d(2, 3, 3, stride=2, padding=2, padding_mode="replicate"), nn.ReLU()],
    *[nn.MaxPool2d(2), nn.Conv2d(3, 4, 2, padding=1), nn.Tanh(), nn.LPPool2d(2, 2)],
    *[nn.Flatten(), nn.Linear(16, 3)],
]
show("images", wave([20, 2, 11, 10], 0.7), codes(20), images)
painter = [nn.Conv2d(2, 3, 2), nn.Sigmoid(), nn.AvgPool2d(2)]
show("images as targets", wave([20, 2, 5, 6], 0.7), wave([20, 3, 2, 2], 0.4), painter, 0.1)
translator = [
    *[nn.Embedding(7, 3), nn.GRU(3, 5, batch_first=True), last()],
    Then(lambda state: state[:, None].expand(-1, 2, -1)),
    *[nn.RNN(5, 4, batch_first=True), every(), nn.Linear(4, 3)],
]
show("encoder and decoder", (torch.arange(80) ** 2 % 7).reshape(20, 4), codes(20, 2), translator)

image = torch.tensor([[[1.0, 1, 7, 4, 5], [6, 7, 0, 4, 1], [4, 9, 5, 0, 5], [1, 7, 9, 9, 6]]])
kernel = torch.tensor([[[[1.0, 0, -1], [2, 0, -3], [0, 1, -1]]]])
print("convolution", functional.conv2d(image, kernel, stride=2, padding=1).tolist())
