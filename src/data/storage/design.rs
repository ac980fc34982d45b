//! The saved forms of formulas and encoders.

use std::sync::Arc;

use super::{Stored, are_levels, stored};
use crate::data::bands::are_breaks;
use crate::data::design::{Basis, DesignColumn, Encoder, Intake, Scaling, Target, Variable};
use crate::data::formula::{Breaks, Factor, Function, MAX_CURVES, Part, Quantity, Shape, Step};
use crate::data::{Cells, Datum, Formula, Names, Text};
use crate::kernels::bases::{CubicSpline, Curves, Fourier, OrthogonalPolynomials};
use crate::kernels::stats::descriptive::all_finite;
use crate::syntax::Arithmetic;

stored!(
    enum Arithmetic {
        Add,
        Subtract,
        Multiply,
        Divide,
        FloorDivide,
        Remainder,
        Power,
    }
);
stored!(
    enum Function {
        Log,
        Log1p,
        Sqrt,
        Exp,
        Abs,
    }
);
stored!(
    enum Quantity {
        Column(name),
        Constant(value),
        Binary(operator, left, right),
        Apply(function, inner),
    }
);
stored!(enum Factor {
    Column(name),
    Computed(quantity),
    Category(name),
    Lag(name, steps) if *steps >= 1,
    Elapsed(name),
    Month(name),
    Weekday(name),
    Offset(quantity),
    Curve(quantity, shape),
    Cut(quantity, breaks),
});
stored!(enum Shape {
    Spline { df, is_natural } if (1..=MAX_CURVES).contains(df) && (*is_natural || *df >= 3),
    Knots { inner, is_natural } if inner.len() < MAX_CURVES && all_finite(inner),
    Polynomial(degree) if (1..=MAX_CURVES).contains(degree),
    Fourier(waves),
});
stored!(enum Breaks {
    Quantiles(count) if *count >= 1,
    Fixed(breaks, names) if are_breaks(breaks)
        && names.len() + 1 == breaks.len()
        && names.iter().cloned().collect::<Names>().len() == names.len(),
});
stored!(Fourier { period, pairs }
    if period.is_normal() && *period > 0.0 && (1..=MAX_CURVES).contains(pairs));
stored!(OrthogonalPolynomials { centers, norms }
    if norms.len() == centers.len() + 1 && all_finite(centers) && norms.iter().all(|&norm| norm > 0.0));
stored!(
    enum Curves {
        Spline(spline),
        Polynomials(polynomials),
        Fourier(waves),
    }
);

impl Stored for CubicSpline {
    fn store(&self) -> Datum {
        Datum::record([
            ("knots", f64::store_all(self.knots())),
            ("is_natural", self.is_natural.store()),
        ])
    }

    fn restore(datum: &Datum) -> Option<CubicSpline> {
        let (knots, is_natural): (Vec<f64>, _) = (datum.part("knots")?, datum.part("is_natural")?);
        (knots.len() <= MAX_CURVES + 1 && all_finite(&knots) && are_breaks(&knots))
            .then(|| CubicSpline::new(&knots, is_natural))
    }
}

stored!(Step { adds, parts as "factors" } if !parts.is_empty());
stored!(Formula { text, target, steps, intercept }
    if target.iter().all(|target| !target.columns().is_empty()));
stored!(DesignColumn { name, parts } if !parts.is_empty());
stored!(Scaling { centers, spreads }
    if centers.len() == spreads.len() && all_finite(centers) && all_finite(spreads));
stored!(Encoder { variables, columns, intercept, allow_unseen, scaling, positional, intake }
    if scaling.iter().all(|scaling| scaling.centers.len() == columns.len())
        && columns.iter().flat_map(|column| &column.parts).all(|&part| is_among(part, variables, *intake)));
stored!(Target { column, transform, classes, positive }
    if classes.iter().all(|classes| classes.len() >= 2 && are_levels(classes))
        && positive.iter().all(|&place| place < 2));

/// A variable as it is saved.
struct SavedVariable {
    factor: Factor,
    levels: Option<Cells>,
    origin: f64,
    curves: Option<Arc<Curves>>,
    polynomial: Option<Text>,
}

stored!(SavedVariable { factor, levels, origin, curves, polynomial }
    if origin.is_finite() && levels.iter().all(are_levels));

impl Stored for Variable {
    fn store(&self) -> Datum {
        SavedVariable {
            factor: self.factor.clone(),
            levels: self.levels().cloned(),
            origin: self.origin(),
            curves: if let Basis::Curves(curves) = &self.basis {
                Some(curves.clone())
            } else {
                None
            },
            polynomial: self.polynomial.clone(),
        }
        .store()
    }

    fn restore(datum: &Datum) -> Option<Variable> {
        let SavedVariable { factor, levels, origin, curves, polynomial } =
            SavedVariable::restore(datum)?;
        let learned = levels.map(Basis::Indicators).or(curves.map(Basis::Curves));
        Some(Variable { factor, basis: learned.unwrap_or(Basis::Linear { origin }), polynomial })
    }
}

impl Stored for Part {
    fn store(&self) -> Datum {
        match self {
            Part::Rest => Datum::None,
            Part::Factor(factor) => factor.store(),
            Part::Group(steps) => steps.store(),
            Part::Powers(powers) => Datum::record([("powers", powers.store())]),
        }
    }

    fn restore(datum: &Datum) -> Option<Part> {
        match datum {
            Datum::None => Some(Part::Rest),
            Datum::List(_) => Vec::restore(datum).map(Part::Group),
            Datum::Record(_) => {
                datum.part("powers").filter(|powers: &Vec<_>| !powers.is_empty()).map(Part::Powers)
            }
            _ => Factor::restore(datum).map(Part::Factor),
        }
    }
}

fn is_among(
    (variable, level): (usize, Option<u32>),
    variables: &[Variable],
    intake: Intake,
) -> bool {
    variables.get(variable).is_some_and(|variable| match (variable.basis.size(), level) {
        (Some(size), Some(level)) => (level as usize) < size,
        (Some(_), None) => intake == Intake::InPlace && variable.levels().is_some(),
        (size, level) => size.is_none() && level.is_none(),
    })
}
