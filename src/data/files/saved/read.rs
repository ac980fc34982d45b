//! Bytes to a tree. A checksum is easily forged, so nothing that the file says is taken on trust.

use std::rc::Rc;
use std::sync::Arc;

use super::{MAGIC, MISSING_BOOL, VERSION, node, run};
use crate::data::storage::datum::MAX_DEPTH;
use crate::data::{
    Cell, Cells, Datum, Kind, Names, Result, Table, Tensor, Text, Texts, date, tensor,
};
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{Diagnostic, error};

pub fn read(bytes: &[u8], monitor: &dyn Monitor) -> Result<Datum> {
    let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| {
        error!("this is not a file that `save` wrote")
            .hint("other files have readers of their own, such as `read_csv` and `read_json`")
    })?;
    let mut input = Input { rest, held: 0.0, monitor };
    let version = u32::from_le_bytes(input.array()?);
    let (body, checksum) = input.rest.split_last_chunk().ok_or_else(cut_short)?;
    let is_intact = crc32fast::hash(&bytes[..bytes.len() - 4]) == u32::from_le_bytes(*checksum);
    require(is_intact, "its checksum does not match")?;
    if version != VERSION {
        return Err(error!("this file has format {version}, and this mls reads format {VERSION}")
            .hint("load it with the version of mls that saved it, or a newer one"));
    }
    input.rest = body;
    let datum = input.datum(0)?;
    require(input.rest.is_empty(), "it goes on after its value")?;
    Ok(datum)
}

fn damaged(cause: &str) -> Diagnostic {
    crate::data::files::damaged("saved file", cause)
}

fn cut_short() -> Diagnostic {
    damaged("it is cut short")
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

struct Input<'a> {
    rest: &'a [u8],
    /// About how many bytes the nodes so far take, which can be many times their size in the file.
    held: f64,
    monitor: &'a dyn Monitor,
}

impl<'a> Input<'a> {
    fn datum(&mut self, depth: usize) -> Result<Datum> {
        require(depth <= MAX_DEPTH, "it is nested too deeply")?;
        self.hold(size_of::<(Text, Datum)>())?;
        Ok(match self.byte()? {
            node::NONE => Datum::None,
            node::NUMBER => Datum::Cell(self.run(run::NUMBERS, 1)?.get(0)),
            node::BOOL => Datum::Cell(self.run(run::BOOLS, 1)?.get(0)),
            node::DATE => Datum::Cell(self.run(run::DATES, 1)?.get(0)),
            node::TEXT => Datum::Cell(Cell::Text(self.text()?)),
            node::TENSOR => Datum::Tensor(Rc::new(self.tensor()?)),
            node::TABLE => Datum::Table(Rc::new(self.table()?)),
            node::LIST => Datum::List(self.several(|this| this.datum(depth + 1))?),
            node::RECORD => {
                let fields = self.several(|this| Ok((this.text()?, this.datum(depth + 1)?)))?;
                distinct(fields.iter().map(|(key, _)| key.clone()).collect())?;
                Datum::Record(fields)
            }
            node::TAGGED => Datum::Tagged(self.text()?, Box::new(self.datum(depth + 1)?)),
            _ => return Err(damaged("it holds a value of an unknown kind")),
        })
    }

    fn tensor(&mut self) -> Result<Tensor> {
        let shape = self.several(Self::count)?;
        let count = shape.iter().fold(1, |count: usize, &length| count.saturating_mul(length));
        let cells = self.cells(count)?;
        tensor::reserve(&shape, self.monitor)?;
        let is_numeric = matches!(cells.kind(), Kind::Number | Kind::Bool);
        require(shape.len() == 1 || shape.len() > 1 && is_numeric, "a tensor has a wrong shape")?;
        Ok(Tensor::new(&shape, cells))
    }

    fn table(&mut self) -> Result<Table> {
        let (width, rows) = (self.count()?, self.count()?);
        let columns = (0..width).map(|_| Ok((self.text()?, Tensor::from(self.cells(rows)?))));
        Table::new(columns.collect::<Result<Vec<_>>>()?).map_err(|_| damaged("a name is repeated"))
    }

    fn cells(&mut self, count: usize) -> Result<Cells> {
        self.hold(size_of::<Tensor>() + size_of::<Names>())?;
        let tag = self.byte()?;
        self.run(tag, count)
    }

    fn run(&mut self, tag: u8, count: usize) -> Result<Cells> {
        Ok(match tag {
            run::NUMBERS => Cells::Numbers(self.values(count, f64::from_le_bytes)?),
            run::DATES => {
                let dates = self.values(count, f64::from_le_bytes)?;
                let is_date =
                    |&d: &f64| d.is_nan() || date::checked(d).is_ok_and(|whole| whole == d);
                require(dates.iter().all(is_date), "a date is impossible")?;
                Cells::Dates(dates)
            }
            run::BOOLS => {
                let bytes = self.take(count)?;
                require(bytes.iter().all(|&byte| byte <= MISSING_BOOL), "a bool is impossible")?;
                Cells::Bools(bytes.iter().map(|&b| (b != MISSING_BOOL).then_some(b == 1)).collect())
            }
            run::TEXTS | run::CATEGORY => {
                let dictionary = distinct(self.several(Self::text)?)?;
                let codes = self.values(count, u32::from_le_bytes)?;
                let is_known =
                    |&code: &u32| code == Texts::MISSING || (code as usize) < dictionary.len();
                require(codes.iter().all(is_known), "a text is not in its dictionary")?;
                Cells::Texts(match tag {
                    run::CATEGORY => Texts::category(codes, dictionary),
                    _ => Texts::coded(codes, Arc::new(dictionary)),
                })
            }
            _ => return Err(damaged("it holds cells of an unknown kind")),
        })
    }

    /// A count, then that many items. Room is made only as they turn out to be there.
    fn several<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    fn values<T, const N: usize>(
        &mut self,
        count: usize,
        read: impl Fn([u8; N]) -> T,
    ) -> Result<Vec<T>> {
        let bytes = self.take(count.saturating_mul(N))?;
        self.hold(bytes.len())?;
        Ok(bytes.as_chunks().0.iter().map(|&bytes| read(bytes)).collect())
    }

    fn text(&mut self) -> Result<Text> {
        let length = self.count()?;
        let text =
            str::from_utf8(self.take(length)?).map_err(|_| damaged("a text is not UTF-8"))?;
        self.hold(length + 32)?;
        Ok(text.into())
    }

    fn count(&mut self) -> Result<usize> {
        let mut count = 0;
        for shift in (0..usize::BITS - 7).step_by(7) {
            let byte = self.byte()?;
            count |= usize::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(count);
            }
        }
        Err(damaged("a length is impossible"))
    }

    fn byte(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| cut_short())
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..length).ok_or_else(cut_short)
    }

    fn hold(&mut self, bytes: usize) -> Result<()> {
        self.held += bytes as f64;
        self.monitor.check()?;
        Ok(self.monitor.reserve(self.held)?)
    }
}

fn distinct(texts: Vec<Text>) -> Result<Names> {
    let count = texts.len();
    let names: Names = texts.into_iter().collect();
    require(names.len() == count, "a name is repeated")?;
    Ok(names)
}
