//! A formula as plain data: which columns a model uses, and in what form.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use indexmap::IndexSet;

use super::date::{self, DAY};
use super::tensor::arithmetic::with_arithmetic;
use super::{Cells, Result, Table, Text, number};
use crate::kernels::exec::interrupt;
use crate::syntax::{Arithmetic, error};

/// What a product of several `.` may expand to, before repeated terms are dropped.
const MAX_PRODUCTS: f64 = 1e5;

#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// As the user wrote it.
    pub text: Text,
    pub target: Option<Factor>,
    /// Terms added and removed, in the order written. `.` is expanded only against a table.
    pub steps: Vec<Step>,
    pub intercept: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub adds: bool,
    /// What is multiplied.
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// `.`
    Rest,
    Factor(Factor),
    /// Brackets with a `-` inside, which acts only there.
    Group(Vec<Step>),
}

/// A formula's terms against one table.
pub struct Expansion {
    pub factors: Vec<Factor>,
    /// Each a product, as positions in `factors`: in the order written, but products last.
    pub terms: Vec<Vec<usize>>,
}

/// One input variable: a column, or something computed from columns.
#[derive(Clone, Debug, PartialEq)]
pub enum Factor {
    Column(Text),
    Computed(Quantity),
    Category(Text),
    Lag(Text, usize),
    Elapsed(Text),
    Month(Text),
    Weekday(Text),
}

/// Arithmetic on number columns.
#[derive(Clone, Debug, PartialEq)]
pub enum Quantity {
    Column(Text),
    Constant(f64),
    Binary(Arithmetic, Box<Quantity>, Box<Quantity>),
    Apply(Function, Box<Quantity>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Log,
    Log1p,
    Sqrt,
    Exp,
    Abs,
}

impl Formula {
    /// `~ .`
    pub fn all_columns() -> Formula {
        let steps = vec![Step { adds: true, parts: vec![Part::Rest] }];
        Formula { text: "~ .".into(), target: None, steps, intercept: true }
    }

    /// The factors that it names, but for those that it takes away.
    pub fn added_factors(&self) -> impl Iterator<Item = &Factor> {
        fn gather<'f>(steps: &'f [Step], found: &mut Vec<&'f Factor>) {
            for part in steps.iter().filter(|step| step.adds).flat_map(|step| &step.parts) {
                match part {
                    Part::Rest => {}
                    Part::Factor(factor) => found.push(factor),
                    Part::Group(steps) => gather(steps, found),
                }
            }
        }
        let mut found = Vec::new();
        gather(&self.steps, &mut found);
        found.into_iter()
    }

    /// The terms, each a product of factors.
    pub fn terms(&self, table: &Table) -> Result<Vec<Vec<Factor>>> {
        let Expansion { factors, terms } = self.expand(table)?;
        let spelt = |term: Vec<usize>| term.into_iter().map(|at| factors[at].clone()).collect();
        Ok(terms.into_iter().map(spelt).collect())
    }

    pub fn expand(&self, table: &Table) -> Result<Expansion> {
        let target = self.target.iter().flat_map(Factor::columns).collect();
        let mut expander = Expander { table, target, factors: IndexSet::default() };
        let mut terms = expander.set_of(&self.steps)?;
        terms.sort_by_key(Vec::len);
        // Only the factors that are left, numbered in order of use.
        let mut used: IndexSet<usize> = IndexSet::default();
        terms.iter_mut().flatten().for_each(|factor| *factor = used.insert_full(*factor).0);
        let factors = used.into_iter().map(|factor| expander.factors[factor].clone()).collect();
        Ok(Expansion { factors, terms })
    }
}

/// The algebra of R's `terms()`: a term is a set of factors, and a formula a set of terms.
struct Expander<'t> {
    table: &'t Table,
    target: Vec<&'t Text>,
    factors: IndexSet<Factor>,
}

impl Expander<'_> {
    fn set_of(&mut self, steps: &[Step]) -> Result<Vec<Vec<usize>>> {
        let mut terms: Vec<Option<Vec<usize>>> = Vec::new();
        let mut places: HashMap<Vec<usize>, usize> = HashMap::default();
        for step in steps {
            for term in self.products(step)? {
                interrupt::checkpoint();
                let key = sorted(&term);
                if step.adds {
                    places.entry(key).or_insert_with(|| {
                        terms.push(Some(term));
                        terms.len() - 1
                    });
                } else if let Some(place) = places.remove(&key) {
                    terms[place] = None;
                } else {
                    self.refuse_absent(&term)?;
                }
            }
        }
        Ok(terms.into_iter().flatten().collect())
    }

    /// The distinct products of one choice from each part.
    fn products(&mut self, step: &Step) -> Result<Vec<Vec<usize>>> {
        let mut products = vec![vec![]];
        for part in &step.parts {
            let choices = self.choices(part)?;
            let count = products.len() as f64 * choices.len() as f64;
            if products.len() > 1 && choices.len() > 1 && count > MAX_PRODUCTS {
                let columns = self.table.width() - self.target.len();
                return Err(error!("over {columns} columns this formula has too many terms")
                    .hint("write only the products that you need, with `:`"));
            }
            let times = |term: &Vec<usize>, choice: &Vec<usize>| -> Vec<usize> {
                let new = choice.iter().filter(|factor| !term.contains(factor));
                term.iter().chain(new).copied().collect()
            };
            let mut seen = foldhash::HashSet::default();
            products = products
                .iter()
                .flat_map(|term| choices.iter().map(move |choice| times(term, choice)))
                .filter(|term| seen.insert(sorted(term)))
                .collect();
        }
        Ok(products)
    }

    fn choices(&mut self, part: &Part) -> Result<Vec<Vec<usize>>> {
        match part {
            Part::Rest => {
                let others = self.table.names().iter().filter(|name| !self.target.contains(name));
                let term = |name: &Text| self.factors.insert_full(Factor::Column(name.clone())).0;
                Ok(others.map(term).map(|factor| vec![factor]).collect())
            }
            Part::Factor(factor) => {
                factor.columns().iter().try_for_each(|name| self.table.position(name).map(drop))?;
                Ok(vec![vec![self.factors.insert_full(factor.clone()).0]])
            }
            Part::Group(steps) => self.set_of(steps),
        }
    }

    /// `. - y` only says again that the target is no input.
    fn refuse_absent(&self, term: &[usize]) -> Result<()> {
        let factors: Vec<&Factor> = term.iter().map(|&factor| &self.factors[factor]).collect();
        if matches!(factors[..], [Factor::Column(name)] if self.target.contains(&name)) {
            return Ok(());
        }
        let name = factors.iter().map(ToString::to_string).collect::<Vec<_>>().join(":");
        Err(error!("the formula takes away `{name}`, which is not among the terms before it")
            .hint(format!("for a difference of columns, write `I(a - {name})`"))
            .hint("a `-` removes a term, and acts only inside its own brackets"))
    }
}

fn sorted(term: &[usize]) -> Vec<usize> {
    let mut factors = term.to_vec();
    factors.sort_unstable();
    factors
}

impl Factor {
    /// The columns that it reads.
    pub fn columns(&self) -> Vec<&Text> {
        match self {
            Factor::Computed(quantity) => quantity.columns(),
            Factor::Column(name)
            | Factor::Category(name)
            | Factor::Lag(name, _)
            | Factor::Elapsed(name)
            | Factor::Month(name)
            | Factor::Weekday(name) => vec![name],
        }
    }

    /// Its value in each row. `elapsed` counts days from 1970 here; a model moves that origin.
    pub fn values<'t>(&self, table: &'t Table) -> Result<Cow<'t, Cells>> {
        let of_dates = |name: &Text, part: &dyn Fn(f64) -> f64| match table
            .column(name)?
            .cells()
            .as_kind(super::Kind::Date)
            .as_deref()
        {
            Some(Cells::Dates(dates)) => {
                Ok(Cells::Numbers(dates.iter().map(|&moment| part(moment)).collect()))
            }
            _ => Err(error!("`{self}` needs a column of dates")
                .hint(format!("convert it first: `mutate(t, {name} = date(${name}))`"))),
        };
        Ok(Cow::Owned(match self {
            Factor::Column(name) | Factor::Category(name) => {
                return Ok(Cow::Borrowed(table.column(name)?.cells()));
            }
            Factor::Computed(quantity) => Cells::Numbers(quantity.values(table)?),
            Factor::Lag(name, steps) => table.column(name)?.cells().lagged(*steps as i64),
            Factor::Elapsed(name) => of_dates(name, &|moment| moment / DAY)?,
            Factor::Month(name) => {
                of_dates(name, &|moment| date::part(moment, |civil| civil.month().into()))?
            }
            Factor::Weekday(name) => of_dates(name, &|moment| date::part(moment, date::weekday))?,
        }))
    }
}

impl Quantity {
    fn columns(&self) -> Vec<&Text> {
        match self {
            Quantity::Column(name) => vec![name],
            Quantity::Constant(_) => vec![],
            Quantity::Binary(_, left, right) => [left.columns(), right.columns()].concat(),
            Quantity::Apply(_, inner) => inner.columns(),
        }
    }

    fn values(&self, table: &Table) -> Result<Vec<f64>> {
        Ok(match self {
            Quantity::Column(name) => table.numbers(name)?.into_owned(),
            Quantity::Constant(number) => vec![*number; table.len()],
            Quantity::Apply(function, inner) => {
                inner.values(table)?.into_iter().map(|x| function.apply(x)).collect()
            }
            Quantity::Binary(operator, left, right) => {
                let pairs = left.values(table)?.into_iter().zip(right.values(table)?);
                with_arithmetic!(*operator, function => pairs.map(|(a, b)| function(a, b)).collect())
            }
        })
    }
}

impl Function {
    pub const ALL: [Function; 5] =
        [Function::Log, Function::Log1p, Function::Sqrt, Function::Exp, Function::Abs];

    pub fn name(self) -> &'static str {
        ["log", "log1p", "sqrt", "exp", "abs"][self as usize]
    }

    pub fn apply(self, x: f64) -> f64 {
        match self {
            Function::Log => x.ln(),
            Function::Log1p => x.ln_1p(),
            Function::Sqrt => x.sqrt(),
            Function::Exp => x.exp(),
            Function::Abs => x.abs(),
        }
    }

    /// The inverse, for the functions that a target may be wrapped in. It never decreases, so the
    /// ends of an interval stay in order.
    pub fn inverse(self) -> Option<fn(f64) -> f64> {
        match self {
            Function::Log => Some(f64::exp),
            Function::Log1p => Some(f64::exp_m1),
            Function::Sqrt => Some(|root| if root < 0.0 { 0.0 } else { root * root }),
            Function::Exp | Function::Abs => None,
        }
    }
}

// No constant in a formula is NaN.
impl Eq for Factor {}

impl Hash for Factor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Factor::Column(name) => name.hash(state),
            other => other.to_string().hash(state),
        }
    }
}

impl fmt::Display for Factor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Factor::Column(name) | Factor::Category(name) => f.write_str(name),
            Factor::Computed(sum @ Quantity::Binary(operator, ..))
                if *operator != Arithmetic::Power =>
            {
                write!(f, "I({sum})")
            }
            Factor::Computed(quantity) => quantity.fmt(f),
            Factor::Lag(name, steps) => write!(f, "lag({name}, {steps})"),
            Factor::Elapsed(name) => write!(f, "elapsed({name})"),
            Factor::Month(name) => write!(f, "month({name})"),
            Factor::Weekday(name) => write!(f, "weekday({name})"),
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let operand = |side: &Quantity| match side {
            Quantity::Binary(..) => format!("({side})"),
            _ => side.to_string(),
        };
        match self {
            Quantity::Column(name) => f.write_str(name),
            Quantity::Constant(value) => f.write_str(&number::exact(*value)),
            Quantity::Apply(function, inner) => write!(f, "{}({inner})", function.name()),
            Quantity::Binary(Arithmetic::Power, base, exponent) => {
                write!(f, "{}^{}", operand(base), operand(exponent))
            }
            Quantity::Binary(operator, left, right) => {
                write!(f, "{} {} {}", operand(left), operator.symbol(), operand(right))
            }
        }
    }
}
