//! Files with one basket of items on each line, and no header.

use std::sync::Arc;

use super::records::Source;
use super::separator;
use crate::data::files::encoding;
use crate::data::{Names, Result, Texts};
use crate::kernels::exec::monitor::Monitor;

/// The baskets share one dictionary. Empty cells are no items, and empty lines no baskets.
pub fn read_baskets(
    bytes: &[u8],
    sep: Option<char>,
    encoding: Option<&str>,
    monitor: &dyn Monitor,
) -> Result<Vec<Texts>> {
    let text = encoding::decode(bytes, encoding)?;
    let declared = separator::declared(&text);
    let separator = match (sep, declared) {
        (Some(separator), _) => separator::checked(separator)?,
        (None, Some((separator, _))) => separator,
        (None, None) => separator::detect_in_baskets(&text),
    };
    let source = Source::new(&text, separator);
    let (mut items, mut baskets) = (Names::default(), Vec::new());
    source.visit(declared.map_or(0, |(_, length)| length)..text.len(), |record| {
        let names = record.cells.iter().map(|cell| source.content(cell));
        let mut codes = Vec::with_capacity(record.cells.len());
        codes.extend(names.filter(|name| !name.is_empty()).map(|name| items.intern(&name) as u32));
        baskets.push(codes);
        !monitor.should_stop()
    })?;
    monitor.check()?;
    let items = Arc::new(items);
    Ok(baskets.into_iter().map(|codes| Texts::coded(codes, items.clone())).collect())
}
