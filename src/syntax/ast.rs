//! The tree of a program, as written. Every node knows its span, which `==` leaves aside.

use super::{Arithmetic, Operator, Span};

/// In composed form, without backticks.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Expression(Expr),
    /// `x = 1`, `[a, b] = pair`, `{train, test} = parts`.
    Bind(Pattern, Expr),
    /// `x += 1`, `x[i] = 1`, `r.k *= 2`: a change to a variable that already has a value.
    Update {
        place: Expr,
        operator: Option<Arithmetic>,
        value: Expr,
    },
    Function(Name, Function),
    For(Pattern, Expr, Vec<Statement>),
    While(Expr, Vec<Statement>),
    Break,
    Continue,
    Return(Option<Expr>),
    Import {
        path: String,
        alias: Name,
    },
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Name(Name),
    Sequence(Vec<Pattern>, Span),
    Record(Vec<Name>),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Number(f64),
    Bool(bool),
    None,
    Missing,
    Text(String),
    Format(Vec<FormatPart>),
    Name(String),
    /// `$name`
    Column(String),
    /// `$[name]`
    ColumnNamed(Box<Expr>),
    Sequence(Vec<Expr>),
    Comprehension(Box<Expr>, Vec<Clause>),
    Record(Vec<(Name, Expr)>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// The left side of a `|>` is the first argument.
    Call(Box<Expr>, Vec<Argument>),
    Index(Box<Expr>, Vec<Subscript>),
    Field(Box<Expr>, Name),
    /// An `else if` is an `else` block with one `if` in it.
    If(Box<Expr>, Vec<Statement>, Option<Vec<Statement>>),
    Function(Box<Function>),
    Formula(Option<Box<Expr>>, Box<Terms>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum FormatPart {
    Text(String),
    /// An expression and its spec, which may have holes of its own.
    Hole(Expr, Vec<FormatPart>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Clause {
    For(Pattern, Expr),
    If(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub label: Label,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Label {
    Positional,
    Named(Name),
    /// `...options`
    Spread,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subscript {
    Value(Expr),
    /// Start, stop and step.
    Slice(Box<[Option<Expr>; 3]>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    /// `...name`
    pub rest: Option<Name>,
    /// A body after `=>` is one expression statement.
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Name,
    pub default: Option<Expr>,
}

/// The right side of a formula.
#[derive(Clone, Debug, PartialEq)]
pub enum Terms {
    /// A column, a number, a power or a function of columns.
    Factor(Expr),
    /// `.`
    Rest,
    Add(Box<Terms>, Box<Terms>),
    /// With nothing on the left for a leading `-`.
    Remove(Option<Box<Terms>>, Box<Terms>),
    /// `a:b`
    Product(Box<Terms>, Box<Terms>),
    /// `a * b`
    Cross(Box<Terms>, Box<Terms>),
    /// `(a + b)^2`, which is parsed only so that it can be refused well.
    Power(Box<Terms>, Expr),
}

impl Pattern {
    pub fn names(&self) -> Vec<&Name> {
        match self {
            Pattern::Name(name) => vec![name],
            Pattern::Sequence(parts, _) => parts.iter().flat_map(Pattern::names).collect(),
            Pattern::Record(names) => names.iter().collect(),
        }
    }
}

impl Expr {
    pub fn as_name(&self) -> Option<&str> {
        if let ExprKind::Name(name) = &self.kind { Some(name) } else { None }
    }

    /// What stands before all fields and indices: the `r` of `r.xs[0]`.
    pub fn root(&self) -> &Expr {
        match &self.kind {
            ExprKind::Field(inner, _) | ExprKind::Index(inner, _) => inner.root(),
            _ => self,
        }
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl PartialEq for Statement {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Pattern::Name(a), Pattern::Name(b)) => a == b,
            (Pattern::Sequence(a, _), Pattern::Sequence(b, _)) => a == b,
            (Pattern::Record(a), Pattern::Record(b)) => a == b,
            _ => false,
        }
    }
}
