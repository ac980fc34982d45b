//! The field `estimates` of a linear model: its coefficients by name.

use crate::data::Text;
use crate::runtime::{Record, Result, Value};
use crate::syntax::error;

/// A record with a field for each term.
pub fn estimates<T: Into<Value>>(
    terms: Vec<Text>,
    coefficients: impl IntoIterator<Item = T>,
) -> Result<Record> {
    let mut record = Record::default();
    for (term, coefficient) in terms.into_iter().zip(coefficients) {
        if record.get(&term).is_some() {
            return Err(error!("two terms are called `{term}`, so a record cannot hold them both")
                .hint("rename that column, or read `coef`, which is in the order of `terms`"));
        }
        record.set(term, coefficient.into());
    }
    Ok(record)
}
