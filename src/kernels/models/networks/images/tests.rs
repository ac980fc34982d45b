//! Convolution and pooling against PyTorch, their definitions and finite differences.

use ndarray::{Array2, Axis, array, s};

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::stats::random::Random;

const PLAIN: Sliding = Sliding { stride: 1, padding: 0, fill: Fill::Zero };

fn one_image(matrix: Array2<f64>) -> Array4<f64> {
    matrix.insert_axis(Axis(0)).insert_axis(Axis(0))
}

fn normal(shape: &[usize], random: &mut Random) -> Array4<f64> {
    Array4::from_shape_simple_fn([shape[0], shape[1], shape[2], shape[3]], || random.normal())
}

fn assert_close(found: &Array4<f64>, expected: &Array4<f64>) {
    assert_eq!(found.dim(), expected.dim());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{found}\n{expected}");
}

/// The result, and the gradients of its inner product with `outer`, one term at a time.
fn by_definition(
    x: &Array4<f64>,
    kernel: &Array4<f64>,
    Sliding { stride, padding, fill }: Sliding,
    outer: &Array4<f64>,
) -> [Array4<f64>; 3] {
    let [mut output, mut d_x, mut d_kernel] = [outer, x, kernel].map(|a| Array4::zeros(a.dim()));
    let source = |place: usize, axis: usize| {
        let nearest = place.saturating_sub(padding).min(x.shape()[axis] - 1);
        (fill == Fill::Edge || nearest + padding == place).then_some(nearest)
    };
    for (at @ (image, filter, down, across), derivative) in outer.indexed_iter() {
        for ((channel, i, j), weight) in kernel.index_axis(Axis(0), filter).indexed_iter() {
            if let (Some(row), Some(column)) =
                (source(down * stride + i, 2), source(across * stride + j, 3))
            {
                let pixel = (image, channel, row, column);
                output[at] += weight * x[pixel];
                d_x[pixel] += weight * derivative;
                d_kernel[(filter, channel, i, j)] += x[pixel] * derivative;
            }
        }
    }
    [output, d_x, d_kernel]
}

fn check_convolution(x: &Array4<f64>, kernel: &Array4<f64>, sliding: Sliding) {
    let output = conv2d(x.view(), kernel.view(), sliding, &Unwatched).unwrap();
    let outer = output.mapv(f64::cos);
    let back = conv2d_backward(x.view(), kernel.view(), sliding, outer.view(), &Unwatched).unwrap();
    let expected = by_definition(x, kernel, sliding, &outer);
    for (found, expected) in [output, back.input, back.kernel].iter().zip(&expected) {
        assert!(found.is_standard_layout());
        assert_close(found, expected);
    }
}

#[test]
fn convolution_follows_its_definition() {
    let mut random = Random::new(1);
    for _ in 0..150 {
        let [count, channels, filters, height, width, stride, padding] =
            [3, 10, 20, 7, 7, 3, 4].map(|bound| 1 + random.below(bound));
        let fill = [Fill::Zero, Fill::Edge][random.below(2)];
        let sliding = Sliding { stride, padding: padding - 1, fill };
        let [rows, columns] =
            [height, width].map(|side| 1 + random.below((side + 2 * sliding.padding).min(5)));
        let x = normal(&[count, channels, height, width], &mut random);
        check_convolution(&x, &normal(&[filters, channels, rows, columns], &mut random), sliding);
    }
}

#[test]
fn a_large_image_in_another_layout_is_done_in_bands() {
    let mut random = Random::new(2);
    let x = normal(&[55, 47, 2, 1], &mut random).reversed_axes();
    check_convolution(&x, &normal(&[3, 2, 3, 2], &mut random), PLAIN);
}

/// The figures are those of `F.conv2d` in PyTorch 2.16.
#[test]
fn a_strided_convolution_matches_pytorch() {
    let x = array![[1, 1, 7, 4, 5], [6, 7, 0, 4, 1], [4, 9, 5, 0, 5], [1, 7, 9, 9, 6]];
    let kernel = array![[1, 0, -1], [2, 0, -3], [0, 1, -1]];
    let [x, kernel, expected] =
        [x, kernel, array![[-4, -14, 9], [-40, 21, 10]]].map(|a| one_image(a.mapv(f64::from)));
    let sliding = Sliding { stride: 2, padding: 1, ..PLAIN };
    assert_eq!(conv2d(x.view(), kernel.view(), sliding, &Unwatched), Ok(expected));
}

#[test]
fn pooling_follows_its_definition_and_finite_differences() {
    let mut random = Random::new(3);
    for kind in [PoolKind::Max, PoolKind::Mean, PoolKind::L2].repeat(20) {
        let [channels, size, down, across] = [10, 3, 5, 5].map(|bound| 1 + random.below(bound));
        let x = normal(&[2, channels, size + down - 1, size + across - 1], &mut random);
        let pool = Pool { size, kind };
        let output = pool2d(x.view(), pool).unwrap();
        let expected = Array4::from_shape_fn(output.dim(), |(image, channel, i, j)| {
            let window =
                x.slice(s![image, channel, i * size..(i + 1) * size, j * size..(j + 1) * size]);
            match kind {
                PoolKind::Max => window.fold(f64::MIN, |top, &cell| top.max(cell)),
                PoolKind::Mean => window.mean().unwrap(),
                PoolKind::L2 => window.pow2().sum().sqrt(),
            }
        });
        assert_close(&output, &expected);

        let (outer, direction) = (output.mapv(f64::cos), normal(x.shape(), &mut random));
        let at =
            |shift: f64| (pool2d((&x + &direction * shift).view(), pool).unwrap() * &outer).sum();
        let derivative =
            (pool2d_backward(x.view(), pool, outer.view()).unwrap() * &direction).sum();
        assert!((derivative - (at(1e-7) - at(-1e-7)) / 2e-7).abs() < 1e-5);
    }
}

#[test]
fn a_window_of_zeros_has_pytorchs_gradient_and_a_nan_spreads() {
    let (mut x, outer) = (Array4::zeros((1, 1, 2, 2)), Array4::ones((1, 1, 1, 1)));
    let pool = |kind| Pool { size: 2, kind };
    let gradient = |kind| pool2d_backward(x.view(), pool(kind), outer.view()).unwrap();
    assert_eq!(gradient(PoolKind::Max), one_image(array![[1.0, 0.0], [0.0, 0.0]]));
    assert_eq!(gradient(PoolKind::L2), x);
    x[[0, 0, 0, 1]] = f64::NAN;
    assert!(pool2d(x.view(), pool(PoolKind::Max)).unwrap().sum().is_nan());
}

#[test]
fn refusals_carry_the_sizes() {
    let x = Array4::ones((1, 3, 5, 4));
    let refusal = |shape: [usize; 4], padding| {
        let (kernel, sliding) = (Array4::ones(shape), Sliding { padding, ..PLAIN });
        conv2d(x.view(), kernel.view(), sliding, &Strict::STOPPED).unwrap_err()
    };
    assert_eq!(refusal([2, 7, 3, 3], 0), ImageError::ChannelsDiffer { image: 3, kernel: 7 });
    assert_eq!(refusal([2, 3, 0, 3], 0), ImageError::Empty { shape: [2, 3, 0, 3] });
    let misfit = |image, window| ImageError::WindowTooLarge { image, window };
    assert_eq!(refusal([2, 3, 2, 7], 1), misfit([7, 6], [2, 7]));
    assert_eq!(refusal([2, 3, 3, 3], 0), Halt::Interrupted.into());
    let pool = Pool { size: 5, kind: PoolKind::Mean };
    assert_eq!(pool2d(x.view(), pool), Err(misfit([5, 4], [5, 5])));
}
