//! The names that Python and R have for things, and how mls writes those.

pub(super) const BUILT_IN: &str =
    "the library is built in, so no import or prefix is needed: write `mean(x)`";

/// For a name, plain or dotted, that nothing defines.
pub fn hint_for_name(name: &str) -> Option<String> {
    let lookup = |table: &[(&str, &'static str)]| {
        let has_name = |names: &str| names.split(' ').any(|known| known == name);
        table.iter().find(|(names, _)| has_name(names)).map(|&(_, answer)| answer)
    };
    let spelling =
        [LANGUAGE, TABLES, TEXTS, STATISTICS, MODELS, CHARTS].into_iter().find_map(lookup);
    (lookup(ADVICE).map(str::to_owned))
        .or_else(|| spelling.map(|code| format!("write `{code}`")))
        .or_else(|| hint_for_distribution(name))
}

/// R's `dnorm`, `pnorm`, `qnorm` and `rnorm`, and the like.
fn hint_for_distribution(name: &str) -> Option<String> {
    let (task, family) = name.split_at_checked(1)?;
    let distribution = match family {
        "norm" => "normal()",
        "t" => "t(df)",
        "chisq" => "chi_square(df)",
        "f" => "f(df1, df2)",
        "unif" => "uniform()",
        "exp" => "exponential(rate)",
        "gamma" => "gamma(shape, rate)",
        "beta" => "beta(a, b)",
        "lnorm" => "lognormal()",
        "binom" => "binomial(n, p)",
        "pois" => "poisson(rate)",
        "geom" => "geometric(p)",
        "hyper" => "hypergeometric(successes, failures, draws)",
        _ => return None,
    };
    let (function, argument) = match task {
        // These are more often someone's variables.
        _ if matches!(name, "df" | "dt" | "rf") => return None,
        "d" => ("pdf", "x"),
        "p" => ("cdf", "x"),
        "q" => ("quantile", "q"),
        "r" => ("sample", "n"),
        _ => return None,
    };
    Some(format!("write `{function}(dist.{distribution}, {argument})`"))
}

/// Names parted by spaces, with their answer.
type Answers = &'static [(&'static str, &'static str)];

const ADVICE: Answers = &[
    ("np pd plt sns sm smf sklearn scipy stats math library require", BUILT_IN),
    ("c np.array", "a vector is written `[1, 2, 3]`"),
    ("function", "a function is written `fn(x) => x * 2`"),
    (
        "str paste paste0 str_c str_glue glue sprintf",
        "`text(x)` makes a text, `+` joins two, and an f-string several: f\"n = {n}\"",
    ),
    ("int float", "`number(x)` reads a text, and `floor(x)` or `round(x)` gives a whole number"),
    ("astype", "convert a column with `number(x)`, `text(x)`, `date(x)` or `category(x)`"),
    (
        "summary",
        "a model's name on a line of its own shows its summary; for a table, write `describe(t)`",
    ),
    (
        "groupby group_by ungroup agg aggregate tapply",
        "groups are an option of the verbs: `summarize(t, by = \"g\", m = mean($x))`, and \
         likewise in `mutate`, `filter` and `head`",
    ),
    ("loc iloc", "rows are `t[0:10]` or `t[t.x > 1]`, and columns `t[[\"a\", \"b\"]]`"),
    ("apply sapply lapply", "most functions take a whole column; for others write `map(xs, f)`"),
    ("fit fit_transform", "calling a model's function fits it: `m = regress(t, y ~ x)`"),
    (
        "Pipeline make_pipeline ColumnTransformer recipe workflow preProcess",
        "a model carries its steps: `logistic(t, y ~ ., prepare = [step.impute(), step.lump()])`",
    ),
    (
        "OneHotEncoder LabelEncoder get_dummies model.matrix step_dummy",
        "models take text columns as they are; `dummies(t)` makes 0/1 columns by hand",
    ),
    ("ggplot aes", "each kind of chart is a function: `scatter(t, \"x\", \"y\", color = \"g\")`"),
];

const LANGUAGE: Answers = &[
    ("True TRUE T", "true"),
    ("False FALSE F", "false"),
    ("None NULL null nil", "none"),
    ("NA NaN nan", "missing"),
    ("Inf Infinity", "inf"),
    ("length nrow", "len"),
    ("dim ncol", "shape"),
    ("append", "xs = push(xs, value)"),
    ("sorted", "sort"),
    ("argsort", "order"),
    ("rev reversed", "reverse"),
    ("std", "sd"),
    ("seq arange", "range(start, stop, step)"),
    ("ifelse where", "if_else"),
    ("set.seed", "seed(1)"),
    ("randn", "normal(10)"),
    ("rand", "uniform(10)"),
    ("randint", "integers"),
    ("which.max idxmax", "argmax"),
    ("which.min idxmin", "argmin"),
    ("pmax", "maximum(a, b)"),
    ("pmin", "minimum(a, b)"),
    ("isin", "x in xs"),
    ("saveRDS joblib.dump pickle.dump", "save(value, \"name.mlsd\")"),
    ("readRDS joblib.load pickle.load", "load(\"name.mlsd\")"),
];

const TABLES: Answers = &[
    ("data.frame DataFrame tibble", "table({x: [1, 2], y: [3, 4]})"),
    ("read.csv read.table read_table fread", "read_csv(path)"),
    ("write.csv to_csv", "write_csv(t, path)"),
    ("read_xlsx read.xlsx", "read_excel(path)"),
    ("to_excel write_xlsx write.xlsx ExcelWriter", "write_excel({first: a, second: b}, path)"),
    ("names colnames", "columns(t)"),
    ("select_dtypes", "columns(t, \"number\")"),
    ("info glimpse", "describe(t)"),
    ("subset query", "filter(t, $x > 1)"),
    ("assign with_columns", "mutate(t, z = $x / $y)"),
    ("summarise", "summarize"),
    ("arrange sort_values", "sort_by(t, \"x\")"),
    ("desc", "sort_by(t, \"x\", descending = true)"),
    (
        "slice_head slice_max slice_min top_n nlargest nsmallest",
        "sort_by(t, \"x\") |> head(3, by = \"g\")",
    ),
    ("slice_sample sample_n", "sample(t, n)"),
    ("value_counts tally", "count(t, \"g\")"),
    ("nunique n_distinct", "len(unique(x))"),
    ("drop_duplicates duplicated", "distinct(t)"),
    ("xtabs prop.table", "crosstab(t, \"a\", \"b\")"),
    ("group_split", "groups(t, \"g\")"),
    ("cumcount", "row_number()"),
    ("merge inner_join", "join(a, b, on = \"id\")"),
    ("left_join", "join(a, b, on = \"id\", how = \"left\")"),
    ("right_join", "join(a, b, on = \"id\", how = \"right\")"),
    ("full_join", "join(a, b, on = \"id\", how = \"outer\")"),
    ("semi_join", "join(a, b, on = \"id\", how = \"semi\")"),
    ("anti_join", "join(a, b, on = \"id\", how = \"anti\")"),
    ("cross_join expand.grid", "join(a, b, how = \"cross\")"),
    ("rbind bind_rows", "concat([a, b])"),
    ("cbind bind_cols", "concat([a, b], axis = 1)"),
    ("pivot_wider pivot_table spread dcast", "pivot(t, rows, columns, values)"),
    ("pivot_longer melt gather", "unpivot(t, keep)"),
    ("is.na isna isnull isnan", "is_missing(x)"),
    ("notna notnull", "not is_missing(x)"),
    ("dropna drop_na na.omit complete.cases", "drop_missing(t)"),
    ("fillna replace_na", "fill_missing(t, value)"),
    ("ffill na.locf", "fill_missing(x, method = \"previous\")"),
    ("bfill", "fill_missing(x, method = \"next\")"),
    ("interpolate na.approx", "fill_missing(x, method = \"linear\")"),
    ("combine_first", "coalesce(a, b)"),
    ("np.select fcase", "case_when(x < 0, \"low\", otherwise = \"high\")"),
    ("case_match fct_recode fct_collapse", "recode(x, {old: \"new\"})"),
    ("factor as.factor Categorical fct_relevel", "category(x, levels)"),
    ("min_rank", "rank(x, ties = \"min\")"),
    ("dense_rank", "rank(x, ties = \"dense\")"),
    ("shift", "lag(x, 1)"),
    ("lead", "lag(x, -1)"),
    ("rollmean rollapply slide_dbl", "rolling(x, window, mean)"),
    ("corr corrcoef", "cor"),
    ("IQR", "iqr"),
    ("skew", "skewness"),
    ("percentile", "quantile(x, 0.9)"),
];

const TEXTS: Answers = &[
    ("as.numeric as.integer to_numeric parse_number", "number(x, invalid = missing)"),
    ("as.character", "text(x)"),
    ("nchar str_length", "text_length(s)"),
    ("substr substring str_sub", "slice_text(s, start, stop)"),
    ("toupper str_to_upper", "upper(s)"),
    ("tolower str_to_lower", "lower(s)"),
    ("strip trimws str_trim", "trim(s)"),
    ("str_pad zfill rjust ljust", "pad(s, width, fill = \"0\")"),
    ("startswith startsWith str_starts", "starts_with(s, part)"),
    ("endswith endsWith str_ends", "ends_with(s, part)"),
    ("grep grepl str_detect re.search re.match", "matches(s, r\"\\d+\")"),
    ("str_count", "count_matches(s, r\"\\d\")"),
    ("str_extract str_match regmatches separate_wider_regex", "extract(s, r\"\\d+\")"),
    ("str_extract_all findall", "extract_all(s, r\"\\d+\")"),
    (
        "gsub re.sub str_replace str_replace_all str_remove str_remove_all str_squish",
        "replace(s, r\"\\s+\", \" \", regex = true)",
    ),
    ("strsplit str_split separate separate_wider_delim", "split_text(s, \",\", part = 0)"),
    ("str_flatten", "join_text(parts, \", \")"),
    ("as.Date as.POSIXct as_date to_datetime strptime ymd ymd_hms", "date(s)"),
    ("dmy", "date(s, format = \"%d/%m/%Y\")"),
    ("mdy", "date(s, format = \"%m/%d/%Y\")"),
    ("make_date make_datetime datetime", "date(year, month, day, hour, minute)"),
    ("strftime", "text(d, format = \"%Y-%m\")"),
    ("wday dayofweek", "weekday(d)"),
    ("yday dayofyear", "day_of_year(d)"),
    ("mday", "day(d)"),
    ("isoweek isocalendar", "week(d)"),
    ("timedelta Timedelta DateOffset relativedelta", "shift_date(d, months = 1, days = 2)"),
    ("with_tz force_tz tz_convert tz_localize", "convert_zone(d, \"UTC\", \"Asia/Seoul\")"),
    ("resample", "summarize(mutate(t, m = floor_date($d, \"month\")), by = \"m\", n = count())"),
];

const STATISTICS: Answers = &[
    ("norm.cdf", "cdf(dist.normal(), x)"),
    ("norm.pdf", "pdf(dist.normal(), x)"),
    ("norm.ppf", "quantile(dist.normal(), q)"),
    ("comb", "choose(n, k)"),
    ("lgamma gammaln", "log_gamma(x)"),
    ("t.test ttest_ind ttest_1samp", "t_test(x, y)"),
    ("ttest_rel", "t_test(x, y, paired = true)"),
    ("wilcox.test mannwhitneyu wilcoxon ranksums", "wilcoxon_test(x, y)"),
    ("var.test", "variance_test(x, y)"),
    ("leveneTest levene", "levene_test(t, y ~ group)"),
    ("prop.test proportions_ztest", "proportion_test(successes, trials)"),
    ("binom.test binomtest", "binomial_test(successes, trials)"),
    ("chisq.test chi2_contingency chisquare", "chi_square_test(t, \"a\", \"b\")"),
    ("fisher.test fisher_exact", "fisher_test(t, \"a\", \"b\")"),
    ("mcnemar.test mcnemar", "mcnemar_test(t, \"a\", \"b\")"),
    ("kruskal.test kruskal", "kruskal_test(t, y ~ group)"),
    ("shapiro.test shapiro", "shapiro_test(x)"),
    ("ks.test kstest ks_2samp", "ks_test(x, y)"),
    ("cor.test pearsonr spearmanr kendalltau", "cor_test(x, y, method = \"pearson\")"),
    ("aov Anova oneway.test f_oneway anova_lm", "anova(t, y ~ group)"),
    ("TukeyHSD tukey_hsd pairwise_tukeyhsd", "tukey(t, y ~ group)"),
    ("p.adjust multipletests", "adjust_p(p)"),
    ("boot boot.ci", "bootstrap(x, mean)"),
    ("loess lowess", "smooth(x, y)"),
];

const MODELS: Answers = &[
    ("train_test_split initial_split createDataPartition", "{train, test} = split(t)"),
    ("lm ols OLS LinearRegression", "regress(data, y ~ x)"),
    ("Ridge RidgeCV", "regress(t, y ~ ., ridge = \"cv\")"),
    ("Lasso LassoCV ElasticNet glmnet cv.glmnet", "regress(t, y ~ ., lasso = \"cv\")"),
    ("regsubsets stepAIC", "regress(t, y ~ ., select = \"best\")"),
    ("vcovHC", "regress(t, y ~ x, robust = true)"),
    ("coef", "m.coef"),
    ("vcov", "m.covariance"),
    ("hatvalues", "m.leverage"),
    ("rstudent", "m.studentized"),
    ("cooks.distance", "m.cooks"),
    ("dwtest durbin_watson", "m.durbin_watson"),
    ("ns", "regress(t, y ~ spline(x, df = 4))"),
    ("bs SplineTransformer", "regress(t, y ~ spline(x, df = 4, natural = false))"),
    ("PolynomialFeatures", "regress(t, y ~ poly(x, 2))"),
    ("LogisticRegression Logit multinom", "logistic(t, y ~ x)"),
    ("PoissonRegressor GLM", "glm(t, y ~ x, family = \"poisson\")"),
    ("glm.nb NegativeBinomial", "glm(t, y ~ x, family = \"negative_binomial\")"),
    (
        "survfit survdiff Surv KaplanMeierFitter",
        "kaplan_meier(t, time ~ group, event = \"status\")",
    ),
    ("coxph CoxPHFitter", "cox(t, time ~ x, event = \"status\")"),
    ("LinearDiscriminantAnalysis", "lda(t, y ~ .)"),
    ("QuadraticDiscriminantAnalysis", "qda(t, y ~ .)"),
    ("GaussianNB CategoricalNB naiveBayes", "naive_bayes(t, y ~ .)"),
    ("MultinomialNB", "naive_bayes(t, y ~ ., counts = true)"),
    ("SVC SVR LinearSVC", "svm(t, y ~ .)"),
    ("KNeighborsClassifier KNeighborsRegressor", "knn(t, y ~ ., k = 5)"),
    ("DecisionTreeClassifier DecisionTreeRegressor rpart", "tree(t, y ~ .)"),
    ("cv.tree prune.tree", "tree(t, y ~ ., prune = \"cv\")"),
    (
        "RandomForestClassifier RandomForestRegressor BaggingClassifier BaggingRegressor \
         randomForest random_forest ranger",
        "forest(t, y ~ .)",
    ),
    (
        "GradientBoostingClassifier GradientBoostingRegressor HistGradientBoostingClassifier \
         HistGradientBoostingRegressor XGBClassifier XGBRegressor LGBMClassifier LGBMRegressor \
         xgboost lightgbm gbm",
        "boost(t, y ~ .)",
    ),
    ("MLPClassifier MLPRegressor nnet", "mlp(t, y ~ .)"),
    ("PCA prcomp princomp", "pca(t)"),
    ("KMeans", "kmeans(t, 3)"),
    ("DBSCAN", "dbscan"),
    ("AgglomerativeClustering hclust cutree linkage", "agglomerative(t, k = 3)"),
    ("pdist cdist pairwise_distances", "distances"),
    ("ARIMA SARIMAX auto.arima auto_arima", "arima(x)"),
    ("SimpleImputer step_impute_median step_impute_mean", "prepare = step.impute()"),
    ("StandardScaler step_normalize", "prepare = step.standardize()"),
    ("fct_lump fct_lump_min step_other", "prepare = step.lump()"),
    ("winsorize", "prepare = step.clip()"),
    ("step_pca", "prepare = step.pca(2)"),
    ("TfidfVectorizer CountVectorizer step_tfidf", "prepare = step.words(\"column\")"),
    ("MinMaxScaler", "normalize(t)"),
    ("predict_proba", "probability(m, data)"),
    ("classification_report confusionMatrix", "evaluate(m, test)"),
    ("accuracy_score", "accuracy(actual, predicted)"),
    ("confusion_matrix", "confusion(actual, predicted)"),
    ("f1_score", "f1(actual, predicted)"),
    ("roc_auc_score", "auc(actual, scores)"),
    ("mean_squared_error", "mse(actual, predicted)"),
    ("mean_absolute_error", "mae(actual, predicted)"),
    ("r2_score", "r2(actual, predicted)"),
    ("cross_val_score KFold cv.glm", "cross_validate(t, fn(train) => regress(train, y ~ x))"),
    ("GridSearchCV RandomizedSearchCV tune_grid", "tune(t, fit, grid = {k: [1, 5]})"),
    ("permutation_importance varImp varImpPlot", "importance(m, data)"),
    ("partial_dependence PartialDependenceDisplay partialPlot", "dependence(m, data, \"x\")"),
    ("shap TreeExplainer shap_values", "contributions(m, data)"),
];

const CHARTS: Answers = &[
    ("geom_point scatterplot", "scatter(t, \"x\", \"y\")"),
    ("geom_smooth regplot lmplot", "scatter(t, \"x\", \"y\", trend = \"line\")"),
    ("geom_line lineplot", "line(t, \"x\", \"y\")"),
    ("geom_bar geom_col barplot countplot", "bar"),
    ("hist histplot geom_histogram", "histogram(t, \"x\")"),
    ("geom_density kdeplot", "density(t, \"x\")"),
    ("geom_boxplot", "boxplot(t, y ~ group)"),
    ("geom_ribbon fill_between", "band(t, \"x\", \"lower\", \"upper\")"),
    ("geom_text", "annotate(x, y, text)"),
    ("facet_wrap facet_grid FacetGrid", "scatter(t, \"x\", \"y\", facet = \"g\")"),
    ("qqnorm qqplot probplot", "qq_plot(x)"),
    ("pairplot ggpairs", "pairs(t)"),
    ("ggsave savefig", "save(p, \"name.png\")"),
];
