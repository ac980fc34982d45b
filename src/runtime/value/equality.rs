//! Comparing whole values, in time by the parts that they hold rather than by the paths to them.

use std::rc::Rc;

use foldhash::HashSet;

use super::{Value, with_room};
use crate::data::Text;
use crate::kernels::exec::interrupt;

impl Value {
    /// Whole values, with `missing` matching `missing`. A list equals a tensor of the same elements.
    pub fn equals(&self, other: &Value) -> bool {
        Comparison::default().equal(self, other)
    }

    /// Whether the two are one allocation.
    pub fn shares_storage(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Text(a), Value::Text(b)) => a.ptr_eq(b),
            (Value::Tensor(a), Value::Tensor(b)) => Rc::ptr_eq(a, b),
            (Value::List(a), Value::List(b)) => Rc::ptr_eq(a, b),
            (Value::Record(a), Value::Record(b)) => Rc::ptr_eq(a, b),
            (Value::Table(a), Value::Table(b)) => Rc::ptr_eq(a, b),
            (Value::Function(a), Value::Function(b)) => Rc::ptr_eq(a, b),
            (Value::Builtin(a), Value::Builtin(b)) => Rc::ptr_eq(a, b),
            (Value::Plot(a), Value::Plot(b)) => Rc::ptr_eq(a, b),
            (Value::Model(a), Value::Model(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

#[derive(Default)]
struct Comparison {
    /// The addresses of lists and records that were met before. They were equal, or it had ended.
    met: Option<HashSet<(usize, usize)>>,
    depth: usize,
}

impl Comparison {
    fn equal(&mut self, a: &Value, b: &Value) -> bool {
        match (a, b) {
            _ if a.shares_storage(b) => true,
            (Value::Traced(_), _) | (_, Value::Traced(_)) => self.equal(a.plain(), b.plain()),
            (Value::None, Value::None) => true,
            (Value::Tensor(a), Value::Tensor(b)) => a.equals(b),
            (Value::Table(a), Value::Table(b)) => a.equals(b),
            (Value::List(a), Value::List(b)) => {
                a.len() == b.len()
                    && self.inside(a, b, |parts| {
                        a.iter().zip(b.iter()).all(|(a, b)| parts.equal(a, b))
                    })
            }
            (Value::List(_) | Value::Tensor(_), Value::List(_) | Value::Tensor(_)) => {
                let (Ok(a), Ok(b)) = (a.elements(), b.elements()) else { return false };
                a.len() == b.len() && a.zip(b).all(|(a, b)| self.equal(&a, &b))
            }
            (Value::Record(a), Value::Record(b)) => {
                a.len() == b.len()
                    && self.inside(a, b, |parts| {
                        a.iter().all(|(key, value): (&Text, &Value)| {
                            b.get(key).is_some_and(|other| parts.equal(value, other))
                        })
                    })
            }
            (Value::Formula(a), Value::Formula(b)) => a.is_like(b),
            (Value::Distribution(a), Value::Distribution(b)) => a == b,
            (Value::Model(a), Value::Model(b)) => a.equals(b),
            _ => {
                a.is_missing() && b.is_missing()
                    || a.as_cell().is_some_and(|cell| Some(cell) == b.as_cell())
            }
        }
    }

    /// Compares the parts of two containers, unless that has been done.
    fn inside<T>(&mut self, a: &Rc<T>, b: &Rc<T>, compare: impl FnOnce(&mut Self) -> bool) -> bool {
        interrupt::checkpoint();
        let may_recur = self.depth > 0 && (Rc::strong_count(a) > 1 || Rc::strong_count(b) > 1);
        let addresses = (Rc::as_ptr(a).addr(), Rc::as_ptr(b).addr());
        if may_recur && !self.met.get_or_insert_default().insert(addresses) {
            return true;
        }
        self.depth += 1;
        let are_equal = with_room(|| compare(self));
        self.depth -= 1;
        are_equal
    }
}
