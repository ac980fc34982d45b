//! Linear and quadratic discriminant analysis, which differ only in whether classes have one covariance.

mod explanation;
mod picture;

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};

use crate::data::design::{Recipe, Response, Task, numbered};
use crate::data::number::exact;
use crate::data::storage::agree;
use crate::data::{Datum, Stored, Table, Tensor, Text, stored, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::discriminant::{
    self, Error, Lda, LowRankEllipsoid, Qda, Settings, Shapes,
};
use crate::kernels::stats::posterior;
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::inputs::require_inputs;
use crate::models::framework::priors::{PRIORS, priors};
use crate::models::framework::selection::select;
use crate::models::framework::summary::labelled;
use crate::models::framework::supervised::{Estimator, Examples, Schema, Training, UNSEEN};
use crate::models::framework::teaching::Picture;
use crate::models::framework::wording;
use crate::runtime::{Builtin, Call, Fields, Result, Value, Verb};
use crate::syntax::{Diagnostic, error, list_names, plural};
use crate::view::Document;

const DECISION: [(&str, &str); 2] = [
    PRIORS,
    (
        "costs = none",
        "A matrix in which cell [i, j] is the cost of calling class i class j. Predictions then \
         minimise the expected cost.",
    ),
];
const SHRINK: (&str, &str) = (
    "shrink = 0",
    "From 0 to 1: moves a covariance towards its own diagonal, which helps when rows are few.",
);

pub fn linear_builtins() -> Vec<Builtin> {
    let lda = Builtin::new("lda(data, formula) | lda(x, y)", fit_linear)
        .about(
            "Linear discriminant analysis. Use it to tell classes apart that differ in their \
             means and have about the same spread, and to see which inputs do that.\n\n\
             In the summary, each class has a classification function: put a row's values in, and \
             the class with the highest score is predicted. `scores` gives those scores. The \
             discriminant axes are the directions that part the classes best, and an eigenvalue \
             is the spread between classes over that within them along its axis. `transform` \
             gives the rows on those axes, ld1, ld2, …, with unit variance within classes.\n\n\
             It follows R's MASS: the covariance is pooled over n - classes, where scikit-learn's \
             lsqr solver divides by n. An axis points so that its largest loading is positive.\n\n\
             `explain` gives `terms`, the parts of each class's score, `classes`, their scores \
             and probabilities, and with `costs` the expected `costs`. The kinds of `plot` are \
             \"regions\" and \"projection\", the rows on the discriminant axes.\n\n\
             Fields: priors, means, functions, eigenvalues, explained, loadings, classes; steps \
             after selection.",
        )
        .options(&DECISION)
        .option(
            "select = none",
            "Chooses inputs by Wilks' lambda, entering at p < 0.05 and leaving at p > 0.10: \
             \"forward\", \"backward\" or \"stepwise\".",
        )
        .options(&[SHRINK, UNSEEN])
        .example("lda(dataset(\"iris\"), species ~ .)");
    vec![lda]
}

pub fn quadratic_builtins() -> Vec<Builtin> {
    let qda = Builtin::new("qda(data, formula) | qda(x, y)", fit_quadratic)
        .about(
            "Quadratic discriminant analysis. Use it in place of `lda` when the classes differ in \
             spread as well as in their means, and each has many more rows than there are \
             inputs.\n\n\
             The summary gives each class's mean, and the log determinant of its covariance: the \
             larger, the more spread out the class. `scores` gives the log prior, less half that \
             determinant and half the squared Mahalanobis distance.\n\n\
             It follows R's MASS: each class's covariance is over its own n - 1.\n\n\
             `explain` gives `terms`, the parts of each class's score, `classes`, their scores \
             and probabilities, and with `costs` the expected `costs`. `plot` draws the decision \
             \"regions\".\n\n\
             Fields: priors, means, classes.",
        )
        .options(&DECISION)
        .options(&[SHRINK, UNSEEN])
        .example("qda(dataset(\"iris\"), species ~ .)");
    vec![qda]
}

pub struct Linear {
    fit: Lda,
    options: Options,
    steps: Option<Table>,
}

pub struct Quadratic {
    fit: Qda,
    options: Options,
}

struct Options {
    priors: Option<Vec<f64>>,
    costs: Option<Array2<f64>>,
    shrink: f64,
    sizes: Vec<usize>,
}

stored!(Linear { fit, options, steps });
stored!(Quadratic { fit, options });
stored!(Options { priors, costs, shrink, sizes }
    if priors.iter().all(|priors| priors.len() == sizes.len())
        && costs.iter().all(|costs| costs.dim() == (sizes.len(), sizes.len())));
stored!(Lda { priors, means, functions, contrasts, axes, eigenvalues, explained }
    if [functions, contrasts].iter().all(|projection| projection.weights.dim() == means.dim())
        && priors.len() == means.nrows()
        && axes.weights.dim() == (eigenvalues.len(), means.ncols())
        && explained.len() == eigenvalues.len()
        && !explained.is_empty()
        && !means.is_empty());
stored!(Qda { priors, shapes, log_determinants }
    if !priors.is_empty() && agree([priors.len(), shapes.centres().len(), log_determinants.len()]));
stored!(LowRankEllipsoid { spreads, discount } if spreads.len() == discount.centre.len());

/// A plain list in either form: the names of its items' parts tell which.
impl Stored for Shapes {
    fn store(&self) -> Datum {
        match self {
            Self::Full(shapes) => shapes.store(),
            Self::LowRank(shapes) => shapes.store(),
        }
    }

    fn restore(datum: &Datum) -> Option<Self> {
        Vec::restore(datum).map(Self::Full).or_else(|| Vec::restore(datum).map(Self::LowRank))
    }
}

fn prepare<'e>(call: &Call, examples: &'e Examples) -> Result<(Training<'e>, Options)> {
    let training = examples.prepare(
        call,
        Recipe { drop_first_level: true, ..Recipe::default() },
        Some(Task::Classify),
    )?;
    require_inputs(call, &training.schema.encoder)?;
    if !training.schema.encoder.intercept {
        return Err(error!("`{}` always has a constant", call.name())
            .hint("take `- 1` or `+ 0` out of the formula"));
    }
    let options = Options::read(call, &training)?;
    Ok((training, options))
}

fn fit_linear(call: &mut Call) -> Result<Value> {
    let (examples, monitor) = (Examples::read(call)?, call.task());
    let (mut training, options) = prepare(call, &examples)?;
    let steps = select(call, &mut training, "lambda", |training, groups, direction| {
        discriminant::select(training.x.view(), training.classes(), groups, direction, &*monitor)
            .map_err(|error| worded(error, &training.schema))
    })?;
    if training.x.ncols() == 0 {
        return Err(call.blame(
            "select",
            error!("no input tells the classes apart well enough to be selected")
                .hint("leave `select` out to use them all"),
        ));
    }
    let fit = Lda::fit(training.x.view(), training.classes(), options.settings(), &*monitor)
        .map_err(|error| worded(error, &training.schema))?;
    Ok(training.into_model(Linear { fit, options, steps }))
}

fn fit_quadratic(call: &mut Call) -> Result<Value> {
    let examples = Examples::read(call)?;
    let (training, options) = prepare(call, &examples)?;
    let fit = Qda::fit(training.x.view(), training.classes(), options.settings(), &*call.task())
        .map_err(|error| worded(error, &training.schema))?;
    Ok(training.into_model(Quadratic { fit, options }))
}

impl Options {
    fn read(call: &Call, training: &Training) -> Result<Options> {
        let count = training.schema.target.class_count();
        let priors = priors(call, count)?;
        let costs = call.optional("costs", |call, name| {
            let costs = call
                .get::<std::rc::Rc<Tensor>>(name)
                .and_then(|tensor| Ok(tensor.matrix()?.into_owned()))
                .ok();
            let fit = |costs: &Array2<f64>| {
                costs.dim() == (count, count) && costs.iter().all(|cost| cost.is_finite())
            };
            costs.filter(fit).ok_or_else(|| {
                call.wrong(name, &format!("a {count} × {count} matrix of finite numbers"))
            })
        })?;
        Ok(Options {
            priors,
            costs,
            shrink: call.fraction("shrink")?,
            sizes: training.classes().sizes(),
        })
    }

    fn settings(&self) -> Settings<'_> {
        Settings { priors: self.priors.as_deref(), shrink: self.shrink }
    }

    fn decide(&self, logits: Array2<f64>) -> Result<Response> {
        Ok(Response::Classes(posterior::decide(
            logits,
            self.costs.as_ref().map(|costs| costs.view()),
        )?))
    }

    /// The part of the summary that both models have.
    fn summary(
        &self,
        schema: &Schema,
        priors: &Array1<f64>,
        means: ArrayView2<f64>,
        more: Table,
    ) -> Result<Document> {
        let classes = schema.target.class_names();
        let mut sizes = table! {"class" => classes.clone(), "rows" => self.sizes.iter().copied(), "prior" => priors.iter().copied()}?;
        sizes.add_all(&more)?;
        let shrunk = if self.shrink > 0.0 {
            format!("Covariances are shrunk by {} towards their diagonals.", exact(self.shrink))
        } else {
            String::new()
        };
        let mut page = Document::default().paragraph(shrunk).table("Classes", &sizes);
        if let Some(costs) = &self.costs {
            page = page.table(
                "Cost of each prediction",
                &labelled("actual", classes.clone(), classes.clone(), costs.view())?,
            );
        }
        Ok(page
            .table("Class means", &labelled("input", schema.encoder.names(), classes, means.t())?))
    }
}

fn worded(error: Error, schema: &Schema) -> Diagnostic {
    let (names, classes) = (schema.encoder.names(), schema.target.class_names());
    let place = |class: Option<usize>| {
        class.map_or("within the classes".to_owned(), |class| {
            format!("within class `{}`", classes[class])
        })
    };
    let remedy = |class: Option<usize>| {
        if class.is_some() { ", or use `lda`, which pools the classes" } else { "" }
    };
    match error {
        Error::TooFewRows { class, rows, needed } => {
            let who =
                class.map_or("the data".to_owned(), |class| format!("class `{}`", classes[class]));
            error!(
                "{who} has {}, but a covariance of these inputs needs {needed}",
                plural(rows, "row")
            )
            .hint(format!("use fewer inputs or `shrink`{}", remedy(class)))
        }
        Error::NoSpread { class, column } => {
            error!("`{}` does not vary {}", names[column], place(class))
                .hint(format!("leave it out{}", remedy(class)))
        }
        Error::Dependent { class, columns } => {
            let involved: Vec<&Text> = columns.iter().map(|&column| &names[column]).collect();
            error!("{} depend linearly on each other {}", list_names(&involved), place(class))
                .hint("leave one of them out, or use `shrink = 0.1`")
        }
        Error::Moments(error) => wording::moments(error, &names),
        Error::Overflow => wording::overflow(),
    }
}

impl Linear {
    fn functions(&self, schema: &Schema) -> Result<Table> {
        let functions = &self.fit.functions;
        let matrix = concatenate![
            Axis(0),
            functions.constants().insert_axis(Axis(0)),
            functions.weights.t()
        ];
        labelled("term", schema.encoder.terms(), schema.target.class_names(), matrix.view())
    }
}

impl Estimator for Linear {
    const NAME: &'static str = "lda";

    fn suits(&self, schema: &Schema) -> bool {
        let (inputs, classes) = schema.sizes();
        schema.encoder.intercept
            && self.fit.means.dim() == (classes, inputs)
            && self.options.sizes.len() == classes
    }

    fn title(&self, _: &Schema) -> String {
        "Linear discriminant analysis".to_owned()
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        let fit = &self.fit;
        let selection = self.steps.iter().fold(Document::default(), |page, steps| {
            page.table("Selection by Wilks' lambda", steps)
        });
        let axes = table! {"axis" => self.axis_names(), "eigenvalue" => fit.eigenvalues.to_vec(), "explained" => fit.explained.to_vec()}?;
        Ok(selection
            .then(self.options.summary(schema, &fit.priors, fit.means.view(), Table::default())?)
            .table("Classification functions: the highest score wins", &self.functions(schema)?)
            .table("Discriminant axes", &axes))
    }

    fn fields<'m>(&'m self, schema: &'m Schema) -> Fields<'m> {
        Fields::default()
            .with("priors", || self.fit.priors.clone())
            .with("means", || self.fit.means.clone())
            .try_with("functions", || self.functions(schema))
            .with("eigenvalues", || self.fit.eigenvalues.clone())
            .with("explained", || self.fit.explained.clone())
            .with("loadings", || self.fit.axes.weights.t().to_owned())
            .with_some("steps", &self.steps)
    }

    fn explain(
        &self,
        schema: &Schema,
        row: &Row,
        response: &Response,
        monitor: &dyn Monitor,
    ) -> Result<Explanation> {
        explanation::linear(self, schema, row, response.codes()[0] as usize, monitor)
    }

    fn pictures(&self, _: &Schema) -> Vec<Picture<Self>> {
        vec![("regions", picture::regions), ("projection", picture::projection)]
    }

    fn caption(&self, _: &Schema) -> String {
        "LDA".to_owned()
    }

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        self.options.decide(self.fit.logits(x, monitor)?)
    }

    fn matrix_verbs(&self, _: &Schema) -> &'static [Verb] {
        &[Verb::Probability, Verb::Scores, Verb::Transform]
    }

    fn matrix(&self, verb: Verb, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        Ok(match verb {
            Verb::Probability => posterior::probabilities(self.fit.logits(x, monitor)?)?,
            Verb::Scores => self.fit.functions.apply(x, monitor)?,
            _ => self.fit.axes.apply(x, monitor)?,
        })
    }

    fn axis_names(&self) -> Vec<Text> {
        numbered("ld", 1..=self.fit.eigenvalues.len())
    }
}

impl Estimator for Quadratic {
    const NAME: &'static str = "qda";

    fn suits(&self, schema: &Schema) -> bool {
        let (inputs, classes) = schema.sizes();
        inputs > 0
            && agree([classes, self.fit.priors.len(), self.options.sizes.len()])
            && self.fit.shapes.centres().iter().all(|centre| centre.len() == inputs)
    }

    fn title(&self, _: &Schema) -> String {
        "Quadratic discriminant analysis".to_owned()
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        let spreads = table! {"log_determinant" => self.fit.log_determinants.to_vec()}?;
        self.options.summary(schema, &self.fit.priors, self.fit.means().view(), spreads)
    }

    fn fields<'m>(&'m self, _: &'m Schema) -> Fields<'m> {
        Fields::default()
            .with("priors", || self.fit.priors.clone())
            .with("means", || self.fit.means())
    }

    fn explain(
        &self,
        schema: &Schema,
        row: &Row,
        response: &Response,
        monitor: &dyn Monitor,
    ) -> Result<Explanation> {
        explanation::quadratic(self, schema, row, response.codes()[0] as usize, monitor)
    }

    fn caption(&self, _: &Schema) -> String {
        "QDA".to_owned()
    }

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        self.options.decide(self.fit.logits(x, monitor)?)
    }

    fn matrix_verbs(&self, _: &Schema) -> &'static [Verb] {
        &[Verb::Probability, Verb::Scores]
    }

    fn matrix(&self, verb: Verb, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        let logits = self.fit.logits(x, monitor)?;
        Ok(if verb == Verb::Probability { posterior::probabilities(logits)? } else { logits })
    }
}
