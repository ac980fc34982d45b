//! A formula as plain data: which columns a model uses, and in what form.

mod factor;

use foldhash::HashMap;
use indexmap::IndexSet;

pub use self::factor::{Breaks, Factor, Function, Quantity, Shape};
use super::{Result, Table, Text};
use crate::kernels::exec::interrupt;
use crate::syntax::error;

/// What a product of several `.` may expand to, before repeated terms are dropped.
const MAX_PRODUCTS: f64 = 1e5;
/// The degrees of freedom of a spline, the degree of orthogonal polynomials, or the pairs of waves.
pub const MAX_CURVES: usize = 1000;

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
    /// `poly(x, 3)`: a term for each power, from the first.
    Powers(Vec<Factor>),
}

/// A formula's terms against one table.
pub struct Expansion {
    pub factors: Vec<Factor>,
    /// Each a product, as positions in `factors`: in the order written, but products last.
    pub terms: Vec<Vec<usize>>,
    /// The `poly(x, 3)` that each of its powers came from.
    pub polynomials: HashMap<Factor, Text>,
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
                    Part::Powers(powers) => found.extend(powers),
                }
            }
        }
        let mut found = Vec::new();
        gather(&self.steps, &mut found);
        found.into_iter()
    }

    /// Whether they say the same, be `poly(x, 2)` held as such or as `x + x^2`, as 0.1.0 saved it.
    pub fn is_like(&self, other: &Formula) -> bool {
        let [own, others] =
            [self, other].map(|formula| formula.steps.iter().flat_map(Step::by_power));
        (&self.target, self.intercept) == (&other.target, other.intercept)
            && (self.steps == other.steps || own.eq(others))
    }

    /// The terms, each a product of factors.
    pub fn terms(&self, table: &Table) -> Result<Vec<Vec<Factor>>> {
        let Expansion { factors, terms, .. } = self.expand(table)?;
        let spelt = |term: Vec<usize>| term.into_iter().map(|at| factors[at].clone()).collect();
        Ok(terms.into_iter().map(spelt).collect())
    }

    pub fn expand(&self, table: &Table) -> Result<Expansion> {
        let target = self.target.iter().flat_map(Factor::columns).collect();
        let (factors, polynomials) = Default::default();
        let mut expander = Expander { table, target, factors, polynomials };
        let mut terms = expander.set_of(&self.steps)?;
        terms.sort_by_key(Vec::len);
        // Only the factors that are left, numbered in order of use.
        let mut used: IndexSet<usize> = IndexSet::default();
        terms.iter_mut().flatten().for_each(|factor| *factor = used.insert_full(*factor).0);
        let factors = used.into_iter().map(|factor| expander.factors[factor].clone()).collect();
        Ok(Expansion { factors, terms, polynomials: expander.polynomials })
    }
}

impl Step {
    /// A step for each choice of one power from each of its polynomials.
    fn by_power(&self) -> Box<dyn Iterator<Item = Step> + '_> {
        let start = std::iter::once(Step { adds: self.adds, parts: Vec::new() });
        self.parts.iter().fold(Box::new(start), |steps, part| {
            Box::new(steps.flat_map(move |Step { adds, parts }| {
                interrupt::checkpoint();
                let choices = match part {
                    Part::Powers(powers) => powers.iter().cloned().map(Part::Factor).collect(),
                    other => vec![other.clone()],
                };
                choices
                    .into_iter()
                    .map(move |last| Step { adds, parts: [&parts[..], &[last]].concat() })
            }))
        })
    }
}

/// The algebra of R's `terms()`: a term is a set of factors, and a formula a set of terms.
struct Expander<'t> {
    table: &'t Table,
    target: Vec<&'t Text>,
    factors: IndexSet<Factor>,
    polynomials: HashMap<Factor, Text>,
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
            Part::Factor(factor) => Ok(vec![self.term_of(factor)?]),
            Part::Group(steps) => self.set_of(steps),
            Part::Powers(powers) => {
                let written = Text::from(format!("poly({}, {})", powers[0], powers.len()));
                self.polynomials.extend(powers.iter().map(|x| (x.clone(), written.clone())));
                powers.iter().map(|power| self.term_of(power)).collect()
            }
        }
    }

    fn term_of(&mut self, factor: &Factor) -> Result<Vec<usize>> {
        factor.columns().iter().try_for_each(|name| self.table.position(name).map(drop))?;
        Ok(vec![self.factors.insert_full(factor.clone()).0])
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
