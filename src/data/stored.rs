//! Turning Rust values into a plain `Tree` and back, for saving.
//!
//! The names in a `stored!` declaration are the saved format's own: they are what old files hold.
//! When a kernel's type changes, its declaration stops compiling, and whoever mends it must go on
//! reading the old names. The sample files under `tests/` hold them to that.

use std::rc::Rc;

use ndarray::{Array, Dimension};

use super::design::{DesignColumn, Encoder, Scaling, Target, Variable};
use super::formula::{Factor, Function, Quantity, Step};
use super::{Cell, Cells, Formula, Groups, Table, Tensor, Text, Tree, number};
use crate::kernels::statistics::all_finite;
use crate::syntax::{Arithmetic, error};

pub trait Stored {
    fn store(&self) -> Tree;

    /// `None` if the tree is not what `store` gives.
    fn restore(tree: &Tree) -> Option<Self>
    where
        Self: Sized;

    fn store_all(items: &[Self]) -> Tree
    where
        Self: Sized,
    {
        Tree::List(items.iter().map(Self::store).collect())
    }

    fn restore_all(tree: &Tree) -> Option<Vec<Self>>
    where
        Self: Sized,
    {
        if let Tree::List(items) = tree { items.iter().map(Self::restore).collect() } else { None }
    }
}

/// `stored!(Type { a, b })` or `stored!(enum Type { Unit, Tuple(a, b), Struct { a } })`
///
/// A file may hold anything, so a type or a variant states what its code takes for granted, as a
/// guard on references to its fields: `stored!(Type { a, b } if a.len() == b.len())`. Its parts have
/// passed their own guards by then.
macro_rules! stored {
    (enum $type:ty { $($variant:ident $(($($item:ident),*))? $({$($field:ident),*})? $(if $holds:expr)?),* $(,)? }) => {
        impl $crate::data::Stored for $type {
            fn store(&self) -> $crate::data::Tree {
                match self {$(
                    Self::$variant $(($($item),*))? $({$($field),*})? => $crate::data::Tree::Tagged(
                        stringify!($variant).into(),
                        Box::new($crate::data::stored!(@record $($($item)*)? $($($field)*)?)),
                    ),
                )*}
            }

            #[allow(unused_variables)]
            fn restore(tree: &$crate::data::Tree) -> Option<Self> {
                let $crate::data::Tree::Tagged(tag, parts) = tree else { return None };
                let restored = match tag.as_str() {
                    $(stringify!($variant) => Self::$variant
                        $(($(parts.part(stringify!($item))?),*))?
                        $({$($field: parts.part(stringify!($field))?),*})?,)*
                    _ => return None,
                };
                match &restored {$(
                    Self::$variant $(($($item),*))? $({$($field),*})? => true $(&& $holds)?,
                )*}
                .then_some(restored)
            }
        }
    };
    (@record $($field:ident)*) => {
        $crate::data::Tree::Record(vec![$((stringify!($field).into(), $crate::data::Stored::store($field))),*])
    };
    ($type:ty { $($field:ident),* $(,)? } $(if $holds:expr)?) => {
        impl $crate::data::Stored for $type {
            fn store(&self) -> $crate::data::Tree {
                let Self { $($field),* } = self;
                $crate::data::stored!(@record $($field)*)
            }

            #[allow(unused_variables)]
            fn restore(tree: &$crate::data::Tree) -> Option<Self> {
                let restored = Self { $($field: tree.part(stringify!($field))?),* };
                let Self { $($field),* } = &restored;
                (true $(&& $holds)?).then_some(restored)
            }
        }
    };
}
pub(crate) use stored;

impl Tree {
    pub fn record<const N: usize>(parts: [(&str, Tree); N]) -> Tree {
        Tree::Record(parts.into_iter().map(|(name, part)| (name.into(), part)).collect())
    }

    /// A field of a record, restored. An absent one reads as `None`, so an optional part can be added
    /// to a type without a migration.
    pub fn part<T: Stored>(&self, name: &str) -> Option<T> {
        let Tree::Record(parts) = self else { return None };
        T::restore(parts.iter().find(|(key, _)| key == name).map_or(&Tree::None, |(_, part)| part))
    }

    fn numbers(&self) -> Option<&[f64]> {
        let Tree::Tensor(tensor) = self else { return None };
        if let Cells::Numbers(numbers) = tensor.cells() { Some(numbers) } else { None }
    }
}

/// A number type, which is saved as a 64-bit float and in bulk as a tensor.
pub trait StoredNumber: Copy {
    fn to_float(self) -> f64;

    fn from_float(float: f64) -> Option<Self>;
}

macro_rules! stored_numbers {
    ($($type:ty => |$float:ident| $convert:expr;)*) => {$(
        impl StoredNumber for $type {
            fn to_float(self) -> f64 {
                self as f64
            }

            fn from_float($float: f64) -> Option<Self> {
                $convert
            }
        }

        impl Stored for $type {
            fn store(&self) -> Tree {
                Tree::Cell(Cell::Number(self.to_float()))
            }

            fn restore(tree: &Tree) -> Option<Self> {
                if let Tree::Cell(Cell::Number(float)) = tree { Self::from_float(*float) } else { None }
            }

            fn store_all(items: &[Self]) -> Tree {
                Tree::Tensor(Rc::new(items.iter().map(|item| item.to_float()).collect()))
            }

            fn restore_all(tree: &Tree) -> Option<Vec<Self>> {
                tree.numbers()?.iter().copied().map(Self::from_float).collect()
            }
        }
    )*};
}

stored_numbers! {
    f64 => |float| Some(float);
    f32 => |float| Some(float as f32);
    usize => |float| number::whole(float)?.try_into().ok();
    u32 => |float| number::whole(float)?.try_into().ok();
}

impl<T: StoredNumber, D: Dimension> Stored for Array<T, D> {
    fn store(&self) -> Tree {
        Tree::Tensor(Rc::new(self.mapv(T::to_float).into()))
    }

    fn restore(tree: &Tree) -> Option<Self> {
        let Tree::Tensor(tensor) = tree else { return None };
        let cells = tree.numbers()?.iter().copied().map(T::from_float).collect::<Option<_>>()?;
        Array::from_shape_vec(tensor.shape(), cells).ok()?.into_dimensionality().ok()
    }
}

macro_rules! stored_leaves {
    ($($type:ty: |$this:ident| $store:expr, $pattern:pat => $restore:expr;)*) => {$(
        impl Stored for $type {
            fn store(&self) -> Tree {
                let $this = self;
                $store
            }

            fn restore(tree: &Tree) -> Option<Self> {
                if let $pattern = tree { $restore } else { None }
            }
        }
    )*};
}

stored_leaves! {
    bool: |flag| Tree::Cell(Cell::Bool(*flag)), Tree::Cell(Cell::Bool(flag)) => Some(*flag);
    Text: |text| Tree::Cell(Cell::Text(text.clone())), Tree::Cell(Cell::Text(text)) => Some(text.clone());
    Cells: |cells| Tree::Tensor(Rc::new(Tensor::from(cells.clone()))), Tree::Tensor(tensor) => Some(tensor.cells().clone());
    Table: |table| Tree::Table(Rc::new(table.clone())), Tree::Table(table) => Some(Table::clone(table));
}

impl<T: Stored> Stored for Vec<T> {
    fn store(&self) -> Tree {
        T::store_all(self)
    }

    fn restore(tree: &Tree) -> Option<Self> {
        T::restore_all(tree)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn store(&self) -> Tree {
        self.as_ref().map_or(Tree::None, T::store)
    }

    fn restore(tree: &Tree) -> Option<Self> {
        if matches!(tree, Tree::None) { Some(None) } else { T::restore(tree).map(Some) }
    }
}

/// What a model knows of its training rows but does not need to predict. It is left out of a file.
pub struct Unsaved<T>(Option<T>);

impl<T> Unsaved<T> {
    pub fn new(value: T) -> Self {
        Unsaved(Some(value))
    }

    pub fn get(&self) -> super::Result<&T> {
        self.0.as_ref().ok_or_else(|| {
            error!("this would reveal the training rows, so it was not saved with the model")
                .hint("`predict(m, data)` works it out again from the data")
        })
    }
}

impl<T> Stored for Unsaved<T> {
    fn store(&self) -> Tree {
        Tree::None
    }

    fn restore(_: &Tree) -> Option<Self> {
        Some(Unsaved(None))
    }
}

impl<T: Stored> Stored for Box<T> {
    fn store(&self) -> Tree {
        T::store(self)
    }

    fn restore(tree: &Tree) -> Option<Self> {
        T::restore(tree).map(Box::new)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn store(&self) -> Tree {
        Tree::List(vec![self.0.store(), self.1.store()])
    }

    fn restore(tree: &Tree) -> Option<Self> {
        let Tree::List(parts) = tree else { return None };
        Some((A::restore(parts.first()?)?, B::restore(parts.get(1)?)?))
    }
}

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
});
stored!(Step { adds, factors } if !factors.is_empty());
stored!(Formula { text, target, steps, intercept }
    if target.iter().all(|target| !target.columns().is_empty()));
stored!(Variable { factor, levels, origin } if origin.is_finite() && levels.iter().all(are_levels));
stored!(DesignColumn { name, parts } if !parts.is_empty());
stored!(Scaling { centers, spreads }
    if centers.len() == spreads.len() && all_finite(centers) && all_finite(spreads));
stored!(Encoder { variables, columns, intercept, allow_unseen, scaling, positional }
    if scaling.iter().all(|scaling| scaling.centers.len() == columns.len())
        && columns.iter().flat_map(|column| &column.parts).all(|&part| is_among(part, variables)));
stored!(Target { column, transform, classes }
    if classes.iter().all(|classes| classes.len() >= 2 && are_levels(classes)));

fn is_among((variable, level): (usize, Option<u32>), variables: &[Variable]) -> bool {
    variables.get(variable).is_some_and(|variable| match (&variable.levels, level) {
        (Some(levels), Some(level)) => (level as usize) < levels.len(),
        (levels, level) => levels.is_none() && level.is_none(),
    })
}

/// For guards: at least one cell, none missing and no two alike.
pub fn are_levels(cells: &Cells) -> bool {
    !cells.is_empty() && cells.count_missing() == 0 && Groups::of(cells).len() == cells.len()
}

/// For guards: every one is a position among `count` things.
pub fn are_below<'p, P: StoredNumber + 'p>(
    count: usize,
    positions: impl IntoIterator<Item = &'p P>,
) -> bool {
    positions.into_iter().all(|position| position.to_float() < count as f64)
}

/// For guards: all the lengths are the same.
pub fn agree<const N: usize>(lengths: [usize; N]) -> bool {
    lengths.iter().all(|&length| length == lengths[0])
}
