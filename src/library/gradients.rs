//! `grad`. The tape is in `runtime`, and each function's derivative stands beside that function.

use crate::runtime::{Builtin, Derivative, gradient_of};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("grad(f)", |call| Ok(gradient_of(call.function("f")?)))
            .about(
                "A function that takes the arguments of `f` and gives the gradient of its result, \
                 which must be one number, with respect to the first. That argument may be a \
                 number, a tensor, or lists and records of them, and the gradient has the same \
                 form. It is exact, and found by backpropagation.\n\n\
                 The gradient goes through `if`, loops and calls, indexing, assignment, \
                 arithmetic, `@`, `reshape flatten transpose stack concat pick reverse full \
                 tensor`, the cell-by-cell functions, `sum mean min max var sd norm`, `conv2d` \
                 and `pool2d`. Any other function of the first argument is an error, and so is a \
                 `grad` inside a `grad`.\n\n\
                 At a kink it follows PyTorch: `relu` and `abs` have slope 0 at 0, and equal \
                 cells share the gradient of a maximum.",
            )
            .example(
                "fn cost(w, x, y) => mean((w * x - y)^2)\ngrad(cost)(0.5, [1, 2, 3], [2, 4, 6])",
            )
            .derivative(Derivative::Carried),
    ]
}
