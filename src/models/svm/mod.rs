//! Support vector machines, for classes and for numbers.

mod explanation;
mod picture;

use ndarray::{Array2, ArrayView2, Axis, aview1};

use crate::data::design::{Recipe, Response, Scaling};
use crate::data::number::exact;
use crate::data::{Text, stored, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::svm::{self, Error, Kernel, Machine, Settings, Svm};
use crate::kernels::stats::descriptive::norm;
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::inputs::{SCALE, require_inputs};
use crate::models::framework::summary::equation;
use crate::models::framework::supervised::{Estimator, Examples, Schema, TASK, UNSEEN};
use crate::models::framework::teaching::{Picture, usual_pictures};
use crate::models::framework::weights::class_weights;
use crate::runtime::{Builtin, Call, Fields, Result, Value, Verb};
use crate::syntax::{Diagnostic, error, plural};
use crate::view::Document;
use crate::view::figures::{figure, percent, significant};

pub fn builtins() -> Vec<Builtin> {
    let svm = Builtin::new("svm(data, formula) | svm(x, y)", fit)
        .about(
            "A support vector machine: the boundary that leaves the widest margin between \
             classes, bent by a kernel. Use it for accurate predictions from up to some tens of \
             thousands of rows, when you need no probabilities.\n\n\
             The summary counts the support vectors, the rows on or inside the margin, which \
             alone define the boundary. If nearly all rows are among them, try another `gamma` or \
             a larger `c`. With two classes, `scores` gives the decision value under the last \
             class and its negative under the first. With more, each pair has its own machine, \
             and the scores are votes.\n\n\
             The problem is LIBSVM's. As in R's e1071, and unlike scikit-learn, inputs are \
             standardised by default and gamma is 1 / inputs; regression then standardises the \
             target too.\n\n\
             `explain` gives `support`, each support vector's contribution, with the `bias` and \
             the `decision` value. With several classes those are of one `machine`, and \
             `machines` and `votes` have the rest. `plot` draws the decision \"regions\" with the \
             support vectors and, for two classes, the margins; for numbers the kinds are \"fit\" \
             and \"residuals\".\n\n\
             Fields: support (row positions), classes; with a linear kernel and at most two \
             classes also weights, bias and margin (1 / the norm of the weights), in the scaled \
             space.",
        )
        .option("kernel = \"rbf\"", "Or \"linear\", \"poly\" or \"sigmoid\".")
        .option(
            "c = 1",
            "The price of a row inside the margin: larger fits the training rows more closely. \
             `inf` is a hard margin.",
        )
        .option(
            "gamma = none",
            "How quickly a row's influence fades with distance: larger bends the boundary more. \
             By default 1 / inputs. The linear kernel has none, and passes it over.",
        )
        .option("degree = 3", "Of the \"poly\" kernel.")
        .option("coef0 = 0", "The constant in the \"poly\" and \"sigmoid\" kernels.")
        .option("epsilon = 0.1", "For regression: errors up to this size cost nothing.")
        .option(
            "class_weights = none",
            "A record that multiplies `c` for some classes, or \"balanced\".",
        )
        .option("tol = 1e-3", "How close to the optimum the search must come.")
        .options(&[SCALE, TASK, UNSEEN])
        .example("svm(dataset(\"iris\"), species ~ ., c = 10)");
    vec![svm]
}

pub struct SupportVectors {
    fit: Svm,
    c: f64,
    epsilon: Option<f64>,
    target_scaling: Option<Scaling>,
    /// For each class.
    support_counts: Vec<usize>,
}

stored!(SupportVectors { fit, c, epsilon, target_scaling, support_counts }
    if support_counts.len() == fit.classes
        && target_scaling.iter().all(|scaling| scaling.centers.len() == 1));
stored!(Svm { kernel, classes, support, vectors, machines, iterations }
    if support.len() == vectors.nrows()
        && machines.len() == (classes.saturating_mul(classes.saturating_sub(1)) / 2).max(1)
        && machines.iter().all(|machine| rests_on(machine, vectors.dim())));
stored!(Machine { terms, bias, weights } if terms.is_sorted_by(|a, b| a.0 < b.0));
stored!(enum Kernel {
    Linear,
    Poly { gamma, coef0, degree } if (1..=100).contains(degree),
    Sigmoid { gamma, coef0 },
    Rbf { gamma } if *gamma > 0.0,
});

fn rests_on(machine: &Machine, (vectors, inputs): (usize, usize)) -> bool {
    machine.terms.iter().all(|&(vector, _)| vector < vectors)
        && machine.weights.iter().all(|weights| weights.len() == inputs)
}

fn fit(call: &mut Call) -> Result<Value> {
    let (examples, scale) = (Examples::read(call)?, call.get("scale")?);
    let training = examples.prepare(call, Recipe { scale, ..Recipe::default() }, None)?;
    require_inputs(call, &training.schema.encoder)?;
    let c = call.number_where("c", "a number above 0", |c| c > 0.0)?;
    let settings = Settings {
        kernel: kernel(call, training.x.ncols())?,
        c,
        tol: call.strict_fraction("tol")?,
    };
    let (x, monitor) = (training.x.view(), call.task());
    let (fitted, epsilon, target_scaling) = match &training.response {
        Response::Classes(_) => {
            call.refuse(&["epsilon"], "is for regression")?;
            (
                svm::fit_classes(
                    x,
                    &training.labels(),
                    &class_weights(call, &training, None)?
                        .unwrap_or_else(|| vec![1.0; training.classes().count]),
                    &settings,
                    &*monitor,
                ),
                None,
                None,
            )
        }
        Response::Numbers(numbers) => {
            call.refuse(&["class_weights"], "is for classification")?;
            let (epsilon, column) =
                (call.non_negative("epsilon")?, aview1(numbers).insert_axis(Axis(1)));
            let scaling = scale.then(|| Scaling::fit(column, |_| true)).transpose()?;
            let targets = scaling
                .as_ref()
                .map_or(numbers.clone(), |scaling| scaling.apply(column.into()).column(0).to_vec());
            (svm::fit_numbers(x, &targets, epsilon, &settings, &*monitor), Some(epsilon), scaling)
        }
    };
    let fit = fitted.map_err(|error| worded(error, &training.schema.target.class_names()))?;
    let mut support_counts = vec![0; fit.classes];
    fit.support
        .iter()
        .filter_map(|&row| training.response.codes().get(row))
        .for_each(|&class| support_counts[class as usize] += 1);
    Ok(training.into_model(SupportVectors { fit, c, epsilon, target_scaling, support_counts }))
}

/// Options that a kernel lacks are checked but passed over, so that one grid can try several kernels.
fn kernel(call: &Call, inputs: usize) -> Result<Kernel> {
    let gamma = call.optional("gamma", Call::positive)?.unwrap_or(1.0 / inputs as f64);
    let degree = call.number_where("degree", "a whole number from 1 to 100", |degree| {
        (1.0..=100.0).contains(&degree) && degree.fract() == 0.0
    })? as u32;
    let coef0 = call.finite("coef0")?;
    call.choice(
        "kernel",
        &[
            ("rbf", Kernel::Rbf { gamma }),
            ("linear", Kernel::Linear),
            ("poly", Kernel::Poly { gamma, coef0, degree }),
            ("sigmoid", Kernel::Sigmoid { gamma, coef0 }),
        ],
    )
}

fn worded(error: Error, classes: &[Text]) -> Diagnostic {
    const REMEDY: &str = "use `scale = true`, or a smaller `c`, `gamma` or `degree`";
    match error {
        Error::Inseparable { classes: pair } => {
            let what =
                pair.map_or("no curve stays within `epsilon` of every row".to_owned(), |(a, b)| {
                    format!("this kernel cannot separate `{}` from `{}`", classes[a], classes[b])
                });
            error!("a hard margin is impossible: {what}")
                .hint("allow some mistakes with a finite `c`, such as `c = 10`")
        }
        Error::NotConverged { iterations, .. } => {
            error!("the fit did not converge in {iterations} steps").hint(REMEDY)
        }
        Error::Overflow | Error::Imprecise => {
            error!("the kernel's values are too large to compute with").hint(REMEDY)
        }
        Error::Halted(halt) => halt.into(),
    }
}

impl SupportVectors {
    /// The weights and bias, if there is just one linear machine.
    fn line(&self) -> Option<(&[f64], f64)> {
        let [Machine { weights: Some(weights), bias, .. }] = &self.fit.machines[..] else {
            return None;
        };
        Some((weights, *bias))
    }

    fn kernel_text(&self) -> String {
        match self.fit.kernel {
            Kernel::Linear => "linear, u·v".to_owned(),
            Kernel::Rbf { gamma } => format!("rbf, exp(−{}·|u − v|²)", figure(gamma)),
            Kernel::Poly { gamma, coef0, degree } => {
                format!("poly, ({}·u·v + {})^{degree}", figure(gamma), figure(coef0))
            }
            Kernel::Sigmoid { gamma, coef0 } => {
                format!("sigmoid, tanh({}·u·v + {})", figure(gamma), figure(coef0))
            }
        }
    }
}

impl Estimator for SupportVectors {
    const NAME: &'static str = "svm";

    fn suits(&self, schema: &Schema) -> bool {
        let (inputs, classes) = schema.sizes();
        inputs > 0 && (self.fit.vectors.ncols(), self.fit.classes) == (inputs, classes)
    }

    fn title(&self, schema: &Schema) -> String {
        format!("Support vector {}", schema.task_name())
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        let count = self.fit.support.len();
        let mut pairs = vec![
            ("Kernel", self.kernel_text()),
            ("c", if self.c.is_finite() { exact(self.c) } else { "inf, a hard margin".to_owned() }),
            (
                "Support vectors",
                format!("{count}, or {} of the rows", percent(count as f64 / schema.rows as f64)),
            ),
        ];
        let unit = if self.target_scaling.is_some() { " sd of the target" } else { "" };
        pairs.extend(self.epsilon.map(|epsilon| ("Epsilon", format!("{}{unit}", exact(epsilon)))));
        pairs.extend((self.fit.classes > 2).then(|| {
            ("Machines", format!("{}, one for each pair of classes", self.fit.machines.len()))
        }));
        pairs.extend(self.line().map(|(weights, _)| ("Margin", figure(norm(weights).recip()))));
        let mut page = Document::default().pairs(pairs);
        if let Some((weights, bias)) = self.line() {
            let terms = [vec![Text::new()], schema.encoder.names()].concat();
            page = page.paragraph(equation(
                "decision value",
                &[&[bias], weights].concat(),
                &terms,
                true,
            ));
        }
        if schema.classifies() {
            let counts = table! {"class" => schema.target.class_names(), "support_vectors" => self.support_counts.iter().copied()}?;
            page = page
                .table(format!("By class, after {}", plural(self.fit.iterations, "step")), &counts);
        }
        Ok(page)
    }

    fn fields<'m>(&'m self, _: &'m Schema) -> Fields<'m> {
        let fields = Fields::default().with("support", || &self.fit.support[..]);
        let Some((weights, bias)) = self.line() else { return fields };
        fields
            .with("weights", || weights.to_vec())
            .with("bias", move || bias)
            .with("margin", || norm(weights).recip())
    }

    fn explain(
        &self,
        schema: &Schema,
        row: &Row,
        response: &Response,
        monitor: &dyn Monitor,
    ) -> Result<Explanation> {
        let winner = response.codes().first().map(|&class| class as usize);
        explanation::explain(self, schema, row, winner, monitor)
    }

    fn pictures(&self, schema: &Schema) -> Vec<Picture<Self>> {
        if schema.classifies() {
            vec![("regions", picture::regions)]
        } else {
            usual_pictures(schema)
        }
    }

    fn caption(&self, _: &Schema) -> String {
        let with = |name, gamma| format!("{name}, gamma = {}", significant(gamma, 3));
        let kernel = match self.fit.kernel {
            Kernel::Linear => "linear".to_owned(),
            Kernel::Poly { degree, .. } => format!("poly, degree = {degree}"),
            Kernel::Sigmoid { gamma, .. } => with("sigmoid", gamma),
            Kernel::Rbf { gamma } => with("rbf", gamma),
        };
        format!("SVM ({kernel}, c = {})", significant(self.c, 3))
    }

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        if self.fit.classes > 0 {
            let classes = self.fit.classify(x, monitor).map_err(|error| worded(error, &[]))?;
            return Ok(Response::Classes(classes.into_iter().map(|class| class as u32).collect()));
        }
        let values = self.fit.decisions(x, monitor).map_err(|error| worded(error, &[]))?;
        let values = self
            .target_scaling
            .as_ref()
            .map_or(values.clone(), |scaling| scaling.undo(values.view()));
        Ok(Response::Numbers(values.column(0).to_vec()))
    }

    fn matrix_verbs(&self, schema: &Schema) -> &'static [Verb] {
        if schema.classifies() { &[Verb::Scores] } else { &[] }
    }

    fn matrix(&self, _: Verb, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        self.fit.scores(x, monitor).map_err(|error| worded(error, &[]))
    }
}
