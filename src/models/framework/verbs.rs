//! The functions that take a fitted model first. Each model says what they mean for it.

use std::rc::Rc;

use crate::runtime::{Builtin, Call, Fitted, Origin, Verb};

type Options = &'static [(&'static str, &'static str)];

const LEVEL: (&str, &str) =
    ("level = 0.95", "The share of outcomes that an interval should cover.");

pub fn builtins() -> Vec<Builtin> {
    vec![
        verb("predict(m, data)", Verb::Predict, &[
            ("threshold = none", "With two classes: call a row positive when its probability (for `svm`, its \
                 score) is above this."),
            ("interval = none", "For `regress` and `glm`: \"confidence\" for the mean; for `regress` also \
                 \"prediction\" for a new row. Gives a table `fit lower upper`."),
            ("weights = none", "For the prediction interval of a weighted fit: the new rows' own weights."),
            LEVEL,
        ])
        .about("A prediction for each row, of the target's own kind and scale. Columns are found by \
             name. A record is one row and gives one value, and an incomplete row gives `missing`.")
        .example("m = regress(dataset(\"mtcars\"), mpg ~ wt)\npredict(m, {wt: 3})"),
        verb("probability(m, data)", Verb::Probability, &[
            ("interval = none", "For `logistic` with two classes: \"confidence\" gives the positive class's as a \
                 table `fit lower upper`."),
            LEVEL,
        ])
            .about("A table with each row's probability of each class.")
            .example("iris = dataset(\"iris\")\nprobability(lda(iris, species ~ .), iris[70:73])"),
        verb("scores(m, data)", Verb::Scores, &[])
            .about("A table with each row's score for each class; the highest wins. Each model's \
                 help says what its scores are.")
            .example("iris = dataset(\"iris\")\nscores(lda(iris, species ~ .), iris[70:73])"),
        verb("transform(m, data)", Verb::Transform, &[
            ("layer = none", "For a network: the position of the layer whose output is wanted. By default the \
                 last but one."),
        ])
            .about("The rows in the model's reduced space. A network gives a tensor: a layer's \
                 units, feature maps or hidden states.")
            .example("iris = dataset(\"iris\")\ntransform(lda(iris, species ~ .), iris[0:3])"),
        verb("evaluate(m, data) | evaluate(m, x, y)", Verb::Evaluate, &[
            ("positive = none", "With two classes: the one that counts as positive. By default the model's own, \
                 which its summary names."),
            ("n = 10", "For a recommender: the length of the lists that are judged."),
        ])
        .about("How well a model predicts rows whose answers are known, which should be rows that it \
             was not fitted on.\n\n\
             For classes: accuracy, error_rate, balanced_accuracy, precision, recall, f1, \
             confusion and by_class, and log_loss if the model gives probabilities. With two \
             classes, precision, recall, f1 and auc are those of the class named in `positive`; \
             with more, the first three are means over the classes. For numbers: rmse, mse, mae, \
             mape and r2.\n\n\
             For a recommender: rmse and mae if it has ratings; the precision, recall and ndcg of \
             each user's top `n`, where every test pair is relevant but for counts of 0 and \
             `repeats`, the pairs already in the training data; and unknown, the number of pairs \
             with a new user or item, which are predicted from the means.")
        .example("{train, test} = split(dataset(\"iris\"))\nevaluate(lda(train, species ~ .), test)"),
        verb("explain(m, row = none)", Verb::Explain, &[])
            .about("The arithmetic of one prediction, step by step with the real numbers. The result \
                 is shown as a page, and is a record of those numbers. A time series and \
                 `apriori` take no row, and a recommender takes a record with a user and an item. \
                 Of a test's result, it gives the arithmetic of the p-value.")
            .example("cars = dataset(\"mtcars\")\nexplain(regress(cars, mpg ~ wt + hp), cars[0])"),
        verb("contributions(m, data, class = none)", Verb::Contributions, &[])
            .about("For `tree`, `forest` and `boost`: a table with `base`, the mean over the \
                 training rows, and a column for what each input adds to it. These are exact SHAP \
                 values, so each row adds up to the model's answer: the number on the scale of \
                 the fit, a tree's or forest's probability, or boosting's log odds (of three \
                 classes or more, its score before softmax). `class` is the positive one by \
                 default, and must be given for three or more. `plot` shows which inputs matter, \
                 and which way.")
            .example("cars = dataset(\"mtcars\")\ncontributions(forest(cars, mpg ~ wt + hp), cars[0:3])"),
        verb("forecast(m, steps)", Verb::Forecast, &[
            LEVEL,
            ("inputs = none", "A table of the outside inputs at the future steps, if the model has any."),
        ])
        .about("The next values of a series: a table `step mean lower upper`, with `date` when the \
             model knows the dates.")
        .example("m = arima(dataset(\"nile\").flow, order = [0, 1, 1])\nforecast(m, 3)"),
        verb("recommend(m, user = none, n = 10) | recommend(m, basket, n = 10)", Verb::Recommend, &[
            ("liked = none", "In place of a user: the items that a newcomer has picked."),
        ])
        .about("The `n` best items that a user does not have yet, as a table `item score`. Several \
             users add a `user` column, and an unknown user gets the popular items, marked in a \
             `reason` column. With ratings, the score is the prediction, shrunk for items that \
             few have rated. A model from `apriori` takes a basket, and applies its rules.")
        .example("m = als(dataset(\"ratings\"), rating ~ user + item, factors = 5)\n\
             recommend(m, 7, n = 3)"),
    ]
}

fn verb(usage: &'static str, verb: Verb, options: Options) -> Builtin {
    let answer = move |call: &mut Call| {
        if let (Verb::Explain, Some(Origin::Finding(finding))) = (verb, call.value("m").origin()) {
            call.refuse(&["row"], "does not apply to a test")?;
            return Ok(finding.explanation());
        }
        let model: Rc<Fitted> = call.get("m")?;
        let names = options.iter().filter_map(|(declaration, _)| declaration.split(' ').next());
        let foreign: Vec<&str> =
            names.filter(|name| !model.verb_options().contains(name)).collect();
        call.refuse(&foreign, &format!("does not apply to a model from `{}`", model.name()))?;
        model.answer(verb, call)
    };
    Builtin::new(usage, answer).options(options).by_name()
}
