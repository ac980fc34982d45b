//! Turning Rust values into a plain `Datum` and back, for saving.
//!
//! The names in a `stored!` declaration are the saved format's own: they are what old files hold.
//! When a kernel's type changes, its declaration stops compiling, and whoever mends it must go on
//! reading the old names. The sample files under `tests/` hold them to that.

pub mod datum;
mod design;

use std::rc::Rc;

use ndarray::{Array, Dimension};

use super::{Cell, Cells, Datum, Groups, Table, Tensor, Text, number};
use crate::syntax::error;

pub trait Stored {
    fn store(&self) -> Datum;

    /// `None` if the tree is not what `store` gives.
    fn restore(datum: &Datum) -> Option<Self>
    where
        Self: Sized;

    fn store_all(items: &[Self]) -> Datum
    where
        Self: Sized,
    {
        Datum::List(items.iter().map(Self::store).collect())
    }

    fn restore_all(datum: &Datum) -> Option<Vec<Self>>
    where
        Self: Sized,
    {
        if let Datum::List(items) = datum {
            items.iter().map(Self::restore).collect()
        } else {
            None
        }
    }
}

/// `stored!(Type { a, b })` or `stored!(enum Type { Unit, Tuple(a, b), Struct { a } })`
///
/// A file may hold anything, so a type or a variant states what its code takes for granted, as a
/// guard on references to its fields: `stored!(Type { a, b } if a.len() == b.len())`. Its parts have
/// passed their own guards by then.
///
/// `field as "name"` and `Variant as "Name"` keep a saved name that the Rust no longer has.
macro_rules! stored {
    (enum $type:ty { $($variant:ident $(as $tag:literal)? $(($($item:ident),*))? $({$($field:ident $(as $saved:literal)?),*})? $(if $holds:expr)?),* $(,)? }) => {
        impl $crate::data::Stored for $type {
            fn store(&self) -> $crate::data::Datum {
                match self {$(
                    Self::$variant $(($($item),*))? $({$($field),*})? => $crate::data::Datum::Tagged(
                        $crate::data::stored!(@name $variant $($tag)?).into(),
                        Box::new($crate::data::stored!(@record $($($item)*)? $($($field $($saved)?)*)?)),
                    ),
                )*}
            }

            #[allow(unused_variables)]
            fn restore(datum: &$crate::data::Datum) -> Option<Self> {
                let $crate::data::Datum::Tagged(tag, parts) = datum else { return None };
                let restored = match tag.as_str() {
                    $($crate::data::stored!(@name $variant $($tag)?) => Self::$variant
                        $(($(parts.part(stringify!($item))?),*))?
                        $({$($field: parts.part($crate::data::stored!(@name $field $($saved)?))?),*})?,)*
                    _ => return None,
                };
                match &restored {$(
                    Self::$variant $(($($item),*))? $({$($field),*})? => true $(&& $holds)?,
                )*}
                .then_some(restored)
            }
        }
    };
    (@name $own:ident) => { stringify!($own) };
    (@name $own:ident $saved:literal) => { $saved };
    (@record $($field:ident $($saved:literal)?)*) => {
        $crate::data::Datum::Record(vec![$(($crate::data::stored!(@name $field $($saved)?).into(), $crate::data::Stored::store($field))),*])
    };
    ($type:ty { $($field:ident $(as $saved:literal)?),* $(,)? } $(if $holds:expr)?) => {
        impl $crate::data::Stored for $type {
            fn store(&self) -> $crate::data::Datum {
                let Self { $($field),* } = self;
                $crate::data::stored!(@record $($field $($saved)?)*)
            }

            #[allow(unused_variables)]
            fn restore(datum: &$crate::data::Datum) -> Option<Self> {
                let restored = Self { $($field: datum.part($crate::data::stored!(@name $field $($saved)?))?),* };
                let Self { $($field),* } = &restored;
                (true $(&& $holds)?).then_some(restored)
            }
        }
    };
}
pub(crate) use stored;

impl Datum {
    pub fn record<const N: usize>(parts: [(&str, Datum); N]) -> Datum {
        Datum::Record(parts.into_iter().map(|(name, part)| (name.into(), part)).collect())
    }

    /// A field of a record, restored. An absent one reads as `None`, so an optional part can be added
    /// to a type without a migration.
    pub fn part<T: Stored>(&self, name: &str) -> Option<T> {
        let Datum::Record(parts) = self else { return None };
        T::restore(parts.iter().find(|(key, _)| key == name).map_or(&Datum::None, |(_, part)| part))
    }

    fn numbers(&self) -> Option<&[f64]> {
        let Datum::Tensor(tensor) = self else { return None };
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
            fn store(&self) -> Datum {
                Datum::Cell(Cell::Number(self.to_float()))
            }

            fn restore(datum: &Datum) -> Option<Self> {
                if let Datum::Cell(Cell::Number(float)) = datum { Self::from_float(*float) } else { None }
            }

            fn store_all(items: &[Self]) -> Datum {
                Datum::Tensor(Rc::new(items.iter().map(|item| item.to_float()).collect()))
            }

            fn restore_all(datum: &Datum) -> Option<Vec<Self>> {
                datum.numbers()?.iter().copied().map(Self::from_float).collect()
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
    fn store(&self) -> Datum {
        Datum::Tensor(Rc::new(self.mapv(T::to_float).into()))
    }

    fn restore(datum: &Datum) -> Option<Self> {
        let Datum::Tensor(tensor) = datum else { return None };
        let cells = datum.numbers()?.iter().copied().map(T::from_float).collect::<Option<_>>()?;
        Array::from_shape_vec(tensor.shape(), cells).ok()?.into_dimensionality().ok()
    }
}

macro_rules! stored_leaves {
    ($($type:ty: |$this:ident| $store:expr, $pattern:pat => $restore:expr;)*) => {$(
        impl Stored for $type {
            fn store(&self) -> Datum {
                let $this = self;
                $store
            }

            fn restore(datum: &Datum) -> Option<Self> {
                if let $pattern = datum { $restore } else { None }
            }
        }
    )*};
}

stored_leaves! {
    bool: |flag| Datum::Cell(Cell::Bool(*flag)), Datum::Cell(Cell::Bool(flag)) => Some(*flag);
    Text: |text| Datum::Cell(Cell::Text(text.clone())), Datum::Cell(Cell::Text(text)) => Some(text.clone());
    Cells: |cells| Datum::Tensor(Rc::new(Tensor::from(cells.clone()))), Datum::Tensor(tensor) => Some(tensor.cells().clone());
    Table: |table| Datum::Table(Rc::new(table.clone())), Datum::Table(table) => Some(Table::clone(table));
}

impl<T: Stored> Stored for Vec<T> {
    fn store(&self) -> Datum {
        T::store_all(self)
    }

    fn restore(datum: &Datum) -> Option<Self> {
        T::restore_all(datum)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn store(&self) -> Datum {
        self.as_ref().map_or(Datum::None, T::store)
    }

    fn restore(datum: &Datum) -> Option<Self> {
        if matches!(datum, Datum::None) { Some(None) } else { T::restore(datum).map(Some) }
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
    fn store(&self) -> Datum {
        Datum::None
    }

    fn restore(_: &Datum) -> Option<Self> {
        Some(Unsaved(None))
    }
}

impl<T: Stored> Stored for Box<T> {
    fn store(&self) -> Datum {
        T::store(self)
    }

    fn restore(datum: &Datum) -> Option<Self> {
        T::restore(datum).map(Box::new)
    }
}

impl<T: Stored> Stored for std::sync::Arc<T> {
    fn store(&self) -> Datum {
        T::store(self)
    }

    fn restore(datum: &Datum) -> Option<Self> {
        T::restore(datum).map(Self::new)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn store(&self) -> Datum {
        Datum::List(vec![self.0.store(), self.1.store()])
    }

    fn restore(datum: &Datum) -> Option<Self> {
        let Datum::List(parts) = datum else { return None };
        Some((A::restore(parts.first()?)?, B::restore(parts.get(1)?)?))
    }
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
