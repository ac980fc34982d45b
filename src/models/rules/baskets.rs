//! From a script's sequence of baskets to the coded rows that the search reads.

use crate::data::{Cells, Groups, Kind, Tensor};
use crate::kernels::models::rules::Baskets;
use crate::runtime::{Call, FromValue, Result, Value};
use crate::syntax::error;

pub struct Coded {
    /// The distinct items, sorted. An item's code is its position here.
    pub items: Cells,
    codes: Vec<u32>,
    offsets: Vec<usize>,
}

impl Coded {
    pub fn read(call: &Call) -> Result<Coded> {
        let wrong = || call.wrong("baskets", "a sequence of item sequences");
        let coded = match call.value("baskets") {
            Value::List(list) => Coded::of_list(list),
            Value::Tensor(matrix) if matrix.axes() == 2 => Coded::of_matrix(matrix),
            Value::Tensor(tensor) if tensor.is_empty() => Coded::of_list(&[]),
            Value::Table(_) => Err(wrong()
                .hint("`baskets(t, basket, item)` gathers a table with a row for each purchase")),
            _ => Err(wrong().hint(
                "write them as `[[\"tea\", \"jam\"], [\"tea\"]]`, or read them with `read_baskets`",
            )),
        };
        call.about("baskets", coded)
    }

    pub fn baskets(&self) -> Baskets<'_> {
        Baskets { offsets: &self.offsets, items: &self.codes, distinct_items: self.items.len() }
    }

    fn of_list(baskets: &[Value]) -> Result<Coded> {
        let (mut bought, mut offsets) =
            (Cells::Numbers(Vec::new()), Vec::with_capacity(baskets.len() + 1));
        offsets.push(0);
        for (position, basket) in baskets.iter().enumerate() {
            append(&mut bought, basket)
                .map_err(|error| error.within(format!("basket {position}")))?;
            offsets.push(bought.len());
        }
        Coded::new(&bought, offsets)
    }

    fn of_matrix(matrix: &Tensor) -> Result<Coded> {
        let width = matrix.shape()[1];
        // Read as items, a matrix of flags would give rules about 0 and 1.
        let is_flag = |cell: &f64| *cell == 0.0 || *cell == 1.0;
        if (width > 2 || matrix.kind() == Kind::Bool)
            && !matrix.is_empty()
            && matrix.numbers()?.iter().all(is_flag)
        {
            return Err(error!("this matrix holds flags, but a basket lists its items").hint(
                "list the columns that are set in each row: `list([which(row == 1) for row in x])`",
            ));
        }
        Coded::new(matrix.cells(), (0..=matrix.len()).map(|row| row * width).collect())
    }

    fn new(bought: &Cells, offsets: Vec<usize>) -> Result<Coded> {
        if bought.is_empty() {
            return Err(error!("there are no items to find rules among")
                .hint("check the steps that made the baskets"));
        }
        let Groups { codes, firsts, .. } = Groups::of(bought);
        // A missing cell sorts last.
        if let Some(&first) = firsts.last().filter(|&&first| bought.is_missing(first as usize)) {
            let basket = offsets.partition_point(|&offset| offset <= first as usize) - 1;
            return Err(error!("basket {basket} has a missing item")
                .hint("leave such items out: `[b[not is_missing(b)] for b in baskets]`"));
        }
        Ok(Coded { items: bought.take(&firsts), codes, offsets })
    }
}

fn append(bought: &mut Cells, basket: &Value) -> Result<()> {
    let added = match basket {
        Value::Tensor(items) if items.axes() == 1 => bought.extend(items.cells()),
        other => bought.extend(&Cells::from_value(other).ok_or_else(|| {
            error!("expected a sequence of items of one kind, found {}", other.describe())
        })?),
    };
    added.map_err(|error| error.hint("`text(x)` writes numbers as texts"))
}
