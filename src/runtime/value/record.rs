//! Records: values under text keys, in the order written.

use std::cell::Cell;
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Value, release};
use crate::data::{Names, Result, Table, Text, composed};
use crate::runtime::Origin;
use crate::syntax::{Diagnostic, error};

/// Records from one literal, and the rows of one table, share their keys.
#[derive(Clone, Default)]
pub struct Record {
    keys: Rc<Names>,
    /// A small record is one allocation.
    values: SmallVec<[Value; 4]>,
    /// The position that was last found. Counting by key asks for each twice in a row.
    recent: Cell<u32>,
    pub(in crate::runtime) origin: Option<Rc<Origin>>,
}

/// `record!{"ok" => true, "value" => 3.0}`
macro_rules! record {
    ($($key:expr => $value:expr),* $(,)?) => {
        $crate::runtime::Record::from_iter([$(($crate::data::Text::from($key), $crate::runtime::Value::from($value))),*])
    };
}
pub(crate) use record;

impl Record {
    /// One value for each key.
    pub fn new(keys: Rc<Names>, values: Vec<Value>) -> Record {
        debug_assert_eq!(keys.len(), values.len());
        Record { keys, values: values.into(), recent: Cell::new(0), origin: None }
    }

    /// Made where it will live, with `value` of each key's position.
    #[inline]
    pub fn try_from_fn<E>(
        keys: &Rc<Names>,
        mut value: impl FnMut(usize) -> std::result::Result<Value, E>,
    ) -> std::result::Result<Rc<Record>, E> {
        let mut record = Rc::new(Record {
            keys: keys.clone(),
            values: SmallVec::new(),
            recent: Cell::new(0),
            origin: None,
        });
        let values = &mut Rc::make_mut(&mut record).values;
        if keys.len() > values.capacity() {
            values.grow(keys.len());
        }
        for position in 0..keys.len() {
            values.push(value(position)?);
        }
        Ok(record)
    }

    pub fn of_row(table: &Table, row: usize) -> Record {
        Record::new(
            table.names().clone(),
            table.columns().iter().map(|column| column.cells().get(row).into()).collect(),
        )
    }

    /// Each field as a column. Single values are repeated beside vectors, or else make one row.
    pub fn to_table(&self) -> Result<Table> {
        let sequences = self.values.iter().filter(|value| value.as_cell().is_none());
        let rows = sequences
            .filter_map(|value| value.elements().ok())
            .map(|elements| elements.len())
            .next()
            .unwrap_or(1);
        let columns =
            self.iter().map(|(name, value)| Ok((name, value.clone().into_column(name, rows)?)));
        Table::new(columns.collect::<Result<Vec<_>>>()?)
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn keys(&self) -> &Names {
        &self.keys
    }

    pub fn values(&self) -> &[Value] {
        &self.values
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Text, &Value)> {
        self.keys.iter().zip(&self.values)
    }

    #[inline(always)]
    fn position(&self, key: &str) -> Option<usize> {
        let found = self.keys.position_after(self.recent.get() as usize, key);
        let position = found.or_else(|| self.position_when_composed(key))?;
        self.recent.set(position as u32);
        Some(position)
    }

    #[inline(never)]
    fn position_when_composed(&self, key: &str) -> Option<usize> {
        if key.is_ascii() { None } else { self.keys.position(&composed(key)) }
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        Some(&self.values[self.position(key)?])
    }

    #[inline]
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        let position = self.position(key)?;
        self.origin = None;
        Some(&mut self.values[position])
    }

    #[inline]
    pub fn field(&self, key: &str) -> Result<&Value> {
        self.get(key).ok_or_else(|| self.no_field(key))
    }

    #[cold]
    pub fn no_field(&self, key: &str) -> Diagnostic {
        error!("this record has no field `{key}`").choices(key, "fields", &self.keys.to_vec())
    }

    pub fn set(&mut self, key: Text, value: Value) {
        match self.get_mut(&key) {
            Some(old) => *old = value,
            None => {
                self.origin = None;
                let key = if key.is_ascii() { key } else { composed(&key).into() };
                Rc::make_mut(&mut self.keys).insert(key);
                self.values.push(value);
            }
        }
    }
}

impl FromIterator<(Text, Value)> for Record {
    fn from_iter<I: IntoIterator<Item = (Text, Value)>>(fields: I) -> Self {
        let mut record = Record::default();
        fields.into_iter().for_each(|(key, value)| record.set(key, value));
        record
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        release(&mut self.values);
    }
}
