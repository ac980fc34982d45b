//! Solving, inverting and decomposing matrices.

use std::rc::Rc;

use ndarray::{Array2, ArrayView2};

use super::arguments::take_tensor;
use super::reductions::finite_matrix;
use crate::data::design::Rows;
use crate::data::tensor::reduce::refuse_missing;
use crate::data::{Tensor, tensor};
use crate::kernels::linalg::{self, Eigen, Svd};
use crate::kernels::stats::descriptive;
use crate::runtime::{Builtin, Call, Derivative, Pullback, Result, Value, record};
use crate::syntax::{Diagnostic, error, plural};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("solve(a, b)", |call| {
            on_square(call, copies(3), |a, call| with_right_side(call, a, linalg::solve))
        })
        .about("The x for which `a @ x` is `b`. A singular matrix is an error.")
        .example("solve([[2, 0], [1, 1]], [4, 5])"),
        Builtin::new("inv(a)", |call| on_square(call, copies(4), |a, _| Ok(linalg::inv(a)?)))
            .about(
                "The inverse of a matrix. To solve equations, `solve` is quicker and more \
                 accurate.",
            )
            .example("inv([[2, 0], [1, 1]])"),
        Builtin::new("det(a)", |call| on_square(call, copies(2), |a, _| Ok(linalg::det(a))))
            .about("The determinant.")
            .example("det([[2, 0], [1, 3]])"),
        Builtin::new("norm(x)", norm)
            .about(
                "The root of the sum of squares: a vector's length, or a matrix's Frobenius norm.",
            )
            .example("norm([3, 4])")
            .derivative(Derivative::rule(&["x"], norm_pullback)),
        Builtin::new("diag(x)", diag)
            .about("The diagonal of a matrix, or the matrix that has a vector as its diagonal.")
            .example("diag([2, 3])"),
        Builtin::new("trace(a)", |call| on_square(call, copies(0), |a, _| Ok(a.diag().sum())))
            .about("The sum of the diagonal.")
            .example("trace([[1, 2], [3, 4]])"),
        Builtin::new("lstsq(a, b)", |call| {
            on_matrix(call, lstsq_bytes, |a, call| with_right_side(call, a, linalg::lstsq))
        })
        .about("The x that brings `a @ x` nearest to `b`; of several, the shortest.")
        .example("lstsq([[1, 1], [1, 2], [1, 4]], [1, 2, 3])"),
        Builtin::new("cholesky(a)", |call| {
            on_square(call, copies(2), |a, _| Ok(linalg::cholesky(a)?))
        })
        .about(
            "The lower triangle l with `l @ transpose(l)` equal to a symmetric, positive definite \
             matrix.",
        )
        .example("cholesky([[4, 2], [2, 5]])"),
        Builtin::new("qr(a)", |call| {
            on_matrix(call, copies(4), |a, _| {
                Ok(linalg::qr(a).map(|qr| record! {"q" => qr.q, "r" => qr.r})?)
            })
        })
        .about(
            "`{q, r}`, where q has orthonormal columns, r is an upper triangle and `q @ r` is `a`.",
        )
        .example("qr([[2, -1], [1, 3], [0, 4]])"),
        Builtin::new("svd(a)", |call| {
            on_matrix(call, Svd::bytes, |a, _| {
                Ok(linalg::svd(a).map(|svd| record! {"u" => svd.u, "s" => svd.s, "v" => svd.v})?)
            })
        })
        .about(
            "The thin singular value decomposition `{u, s, v}`, with `u @ diag(s) @ transpose(v)` \
             equal to `a`.",
        )
        .example("svd([[2, -1], [1, 3], [0, 4]]).s"),
        Builtin::new("eigen(a)", |call| {
            on_square(
                call,
                |(size, _)| Eigen::bytes(size),
                |a, _| {
                    Ok(linalg::eigen(a)
                        .map(|e| record! {"values" => e.values, "vectors" => e.vectors})?)
                },
            )
        })
        .about(
            "`{values, vectors}` of a symmetric matrix, the largest value first. Each column of \
             `vectors` is one.",
        )
        .example("eigen([[2, 1], [1, 2]])"),
    ]
}

impl From<linalg::Error> for Diagnostic {
    fn from(error: linalg::Error) -> Self {
        match error {
            linalg::Error::Singular => {
                error!("this matrix is singular: some rows or columns depend on the others")
                    .hint("`lstsq(a, b)` finds the best solution all the same")
            }
            linalg::Error::Asymmetric { row, column } => error!(
                "this matrix is not symmetric: cell [{row}, {column}] differs from [{column}, \
                 {row}]"
            )
            .hint("`svd` works on any matrix"),
            linalg::Error::NotPositiveDefinite => error!("this matrix is not positive definite")
                .hint("`eigen(a).values` must all be above 0"),
            linalg::Error::NotConverged => {
                error!("the decomposition of this matrix did not converge")
            }
            linalg::Error::Overflow => {
                error!("the result is too large for a number").hint("scale the matrix down")
            }
        }
    }
}

/// The bytes of so many matrices of a shape.
fn copies(count: usize) -> impl Fn((usize, usize)) -> f64 {
    move |(rows, columns)| 8.0 * count as f64 * rows as f64 * columns as f64
}

fn lstsq_bytes(shape: (usize, usize)) -> f64 {
    copies(1)(shape) + Svd::bytes(shape)
}

/// `bytes` gives the memory that the work takes, from the shape of the matrix.
fn on_matrix<T>(
    call: &Call,
    bytes: impl Fn((usize, usize)) -> f64,
    work: impl FnOnce(ArrayView2<f64>, &Call) -> Result<T>,
) -> Result<T> {
    let rows = match call.value("a") {
        Value::Tensor(tensor) if tensor.axes() == 2 => Rows::Tensor(tensor.clone()),
        _ => return Err(call.wrong("a", "a matrix")),
    };
    let a = finite_matrix(call, "a", &rows)?;
    call.monitor().reserve(bytes(a.dim()))?;
    call.about("a", work(a.view(), call))
}

fn on_square<T>(
    call: &Call,
    bytes: impl Fn((usize, usize)) -> f64,
    work: impl FnOnce(ArrayView2<f64>, &Call) -> Result<T>,
) -> Result<T> {
    on_matrix(call, bytes, |a, call| {
        if a.is_square() { work(a, call) } else { Err(call.wrong("a", "a square matrix")) }
    })
}

type Solver =
    fn(ArrayView2<f64>, ArrayView2<f64>) -> std::result::Result<Array2<f64>, linalg::Error>;

/// The solution is a vector if `b` is.
fn with_right_side(call: &Call, a: ArrayView2<f64>, solver: Solver) -> Result<Tensor> {
    let rows: Rows = call.get("b")?;
    if rows.len() != a.nrows() {
        return Err(call.wrong("b", &format!("{}, as `a` has,", plural(a.nrows(), "row"))));
    }
    let b = finite_matrix(call, "b", &rows)?;
    call.monitor().reserve(copies(2)((a.ncols(), b.ncols())))?;
    let solution = Tensor::from(solver(a, b.view())?);
    Ok(if matches!(rows, Rows::Tensor(b) if b.axes() == 1) {
        solution.into_cells().into()
    } else {
        solution
    })
}

fn norm(call: &mut Call) -> Result<f64> {
    let tensor = take_tensor(call, "x")?;
    let length = descriptive::norm(&call.about("x", tensor.numbers())?);
    if !length.is_finite() {
        call.about("x", refuse_missing(tensor.cells()))?;
    }
    Ok(length)
}

fn norm_pullback(call: &mut Call, length: Rc<Tensor>) -> Result<Pullback> {
    let x = take_tensor(call, "x")?;
    Ok(Box::new(move |outer, _| {
        let (outer, length) = (outer.numbers()?[0], length.numbers()?[0]);
        let slope = |x| if length == 0.0 { 0.0 } else { outer * (x / length) };
        Ok(vec![tensor::arithmetic::map(x, slope)?])
    }))
}

fn diag(call: &mut Call) -> Result<Tensor> {
    let tensor: Rc<Tensor> = take_tensor(call, "x")?;
    if tensor.axes() != 1 {
        return Ok(call.about("x", tensor.matrix())?.diag().to_owned().into());
    }
    tensor::reserve(&[tensor.len(), tensor.len()], call.monitor())?;
    Ok(Array2::from_diag(&ndarray::aview1(&call.about("x", tensor.numbers())?)).into())
}
