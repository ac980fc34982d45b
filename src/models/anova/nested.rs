//! Nested fits, each tested against the one before: by F, or by the likelihood ratio.

use std::rc::Rc;

use ndarray::{Array2, Axis, concatenate};

use super::{NOT_SHOWN, grid, no_spread, not_plain, training_rows};
use crate::data::design::split_offset;
use crate::data::number::MISSING;
use crate::data::{Table, Text, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::regress::anova::first_outside;
use crate::kernels::stats::distributions::{chi_squared_upper, f_upper};
use crate::models::framework::aliasing::design_error;
use crate::models::framework::supervised::{Schema, Supervised};
use crate::models::glm::LogLinear;
use crate::models::logistic::LogisticRegression;
use crate::models::preparation::Prepared;
use crate::models::regress::Regression;
use crate::models::survival::CoxModel;
use crate::runtime::{Fitted, FromValue, Origin, Result, Value};
use crate::syntax::error;
use crate::view::Document;

/// What the comparison needs of one fit.
struct Fit<'m> {
    model: &'m Fitted,
    schema: &'m Schema,
    /// The function that fitted it, or for `glm` its family.
    kind: Text,
    /// Whether its predictor has a constant, or one would make no difference.
    has_constant: bool,
    weights: Option<&'m [f64]>,
    coefficients: usize,
    residual_df: f64,
    deviance: f64,
}

pub fn compare(models: &[Rc<Fitted>], monitor: &dyn Monitor) -> Result<Value> {
    let fits = models.iter().map(|model| Fit::of(Prepared::within(model)));
    let fits = fits.collect::<Result<Vec<Fit>>>()?;
    let [_, .., last] = &fits[..] else {
        return Err(error!("there must be two fits or more to compare")
            .hint("for the terms of one `regress`, pass it without a list"));
    };
    for (at, pair) in fits.windows(2).enumerate() {
        pair[0]
            .check_nested_in(&pair[1], monitor)
            .map_err(|error| error.within(format_args!("fits {at} and {}", at + 1)))?;
    }
    let is_least_squares = last.kind == "regress";
    let scale = match &*last.kind {
        "regress" => last.deviance / last.residual_df,
        "gamma" => figure(last.model, "dispersion")?,
        _ => 1.0,
    };
    if scale.is_nan() || scale == 0.0 {
        return Err(no_spread());
    }
    let mut tests = vec![[MISSING; 3]];
    for (small, large) in fits.iter().zip(&fits[1..]) {
        // Each negative binomial fit measures its deviance with a theta of its own.
        let fall = match &*last.kind {
            "negative_binomial" => {
                2.0 * (figure(large.model, "loglik")? - figure(small.model, "loglik")?)
            }
            _ => small.deviance - large.deviance,
        };
        let (df, scaled) =
            ((large.coefficients - small.coefficients) as f64, fall.max(0.0) / scale);
        tests.push(match is_least_squares {
            true => [df, scaled / df, f_upper(scaled / df, df, last.residual_df)],
            false => [df, scaled, chi_squared_upper(scaled, df)],
        });
    }
    let table = table! {
        "residual_df" => fits.iter().map(|fit| fit.residual_df),
        "deviance" => fits.iter().map(|fit| fit.deviance),
        "df" => tests.iter().map(|test| test[0]),
        "statistic" => tests.iter().map(|test| test[1]),
        "p_value" => tests.iter().map(|test| test[2]),
    }?;
    Ok(Origin::Page(page(&fits, is_least_squares, &table)?).of_table(table))
}

fn page(fits: &[Fit], is_least_squares: bool, tests: &Table) -> Result<Document> {
    let formula = |fit: &Fit| fit.schema.formula.clone().unwrap_or_else(|| "(x, y)".into());
    let mut shown = table! {"fit" => fits.iter().map(formula)}?;
    shown.add_all(tests)?;
    let (title, arithmetic) = match is_least_squares {
        true => (
            "Analysis of variance of nested fits",
            "deviance is the residual sum of squares. The statistic F is its fall for each df, \
             over the last fit's deviance / residual_df.",
        ),
        false => (
            "Likelihood-ratio tests of nested fits",
            "The statistic is twice the gain in log-likelihood. With many rows it is χ² with df \
             degrees of freedom, if the null hypothesis is true.",
        ),
    };
    let target = fits[0].schema.target.label();
    let null = format!("what a fit adds to the one above it explains nothing of {target}");
    Ok(Document::titled(title)
        .pairs([("Null hypothesis", null), ("Alternative", "it does".to_owned())])
        .with(grid(&shown))
        .paragraph(format!("{arithmetic} {NOT_SHOWN}")))
}

fn figure(model: &Fitted, field: &str) -> Result<f64> {
    Ok(f64::from_value(&model.field(field)?).unwrap_or(MISSING))
}

impl<'m> Fit<'m> {
    fn of(model: &'m Fitted) -> Result<Fit<'m>> {
        let regression = model.downcast::<Supervised<Regression>>();
        let logistic = model.downcast::<Supervised<LogisticRegression>>();
        let cox = model.downcast::<CoxModel>();
        let schema = (regression.map(|model| &model.schema))
            .or(logistic.map(|model| &model.schema))
            .or(model.downcast::<Supervised<LogLinear>>().map(|model| &model.schema))
            .or(cox.map(|model| &model.schema))
            .ok_or_else(|| {
                error!("`anova` cannot compare fits from `{}`", model.name())
                    .hint("it takes `regress`, `logistic`, `glm` and `cox`; for any, use `compare`")
            })?;
        if logistic.is_some_and(|model| !model.estimator.is_maximum_likelihood()) {
            return Err(not_plain());
        }
        let coefficients = schema.encoder.terms().len() * (schema.sizes().1.max(2) - 1);
        let (residual_df, deviance) = match regression {
            Some(model) => {
                let fit = model.estimator.classical_inference().ok_or_else(not_plain)?;
                let freedom = fit.freedom as f64;
                (freedom, freedom * fit.sigma * fit.sigma)
            }
            None => (
                figure(model, "residual_df").unwrap_or(schema.rows as f64 - coefficients as f64),
                figure(model, "deviance")?,
            ),
        };
        let family = model.field("family").ok().and_then(|family| Text::from_value(&family));
        Ok(Fit {
            model,
            schema,
            kind: family.unwrap_or(model.name().into()),
            has_constant: schema.encoder.intercept || cox.is_some(),
            weights: regression.and_then(|model| model.estimator.weights()),
            coefficients,
            residual_df,
            deviance,
        })
    }

    fn check_nested_in(&self, large: &Fit, monitor: &dyn Monitor) -> Result<()> {
        if self.kind != large.kind {
            return Err(error!("they are of two kinds, {} and {}", self.kind, large.kind)
                .hint("use `compare`, which goes by cross-validation"));
        }
        let (own, other) = (training_rows(self.schema)?, training_rows(large.schema)?);
        let (own_encoder, other_encoder) = (&self.schema.encoder, &large.schema.encoder);
        let own_x = own_encoder.encode(&own.rows, monitor)?.x;
        let other_x = other_encoder.encode(&other.rows, monitor)?.x;
        let (inner, own_offset) = split_offset(own_x.view(), own_encoder.columns.len());
        let (outer, other_offset) = split_offset(other_x.view(), other_encoder.columns.len());
        if !own.actual.equals(&other.actual)
            || self.schema.target.transform != large.schema.target.transform
            || own_offset != other_offset
            || !self.weighs_like(large)
        {
            return Err(error!("they differ in their rows, target, weights or offset")
                .hint("fit both to one table, after `drop_missing` on all the columns of both"));
        }
        let constant = Array2::ones((inner.nrows(), usize::from(self.has_constant)));
        let inner = concatenate![Axis(1), constant, inner];
        let outside = first_outside(inner.view(), outer.view(), large.has_constant, monitor)
            .map_err(|error| design_error(error, other_encoder))?;
        let names = own_encoder.names();
        let name = |column: usize| column.checked_sub(constant.ncols()).map(|at| &*names[at]);
        match outside {
            Some(column) => Err(error!(
                "they are not nested, since the second lacks `{}`",
                name(column).unwrap_or("intercept")
            )
            .hint("list them from the smallest up; for others, use `aic` or `compare`")),
            None if large.coefficients <= self.coefficients => {
                Err(error!("the second adds nothing to the first").hint("leave one of them out"))
            }
            None => Ok(()),
        }
    }

    /// Only `regress` keeps its weights. The others show theirs, and a Cox fit its events, in the
    /// deviance of the null model, unless that depends on the fit.
    fn weighs_like(&self, other: &Fit) -> bool {
        let null = |fit: &Fit| figure(fit.model, "null_deviance").ok();
        let are_comparable =
            self.has_constant == other.has_constant && self.kind != "negative_binomial";
        self.weights == other.weights
            && null(self)
                .zip(null(other))
                .filter(|_| are_comparable)
                .is_none_or(|(own, other)| (own - other).abs() <= 1e-6 * own.abs().max(1.0))
    }
}
