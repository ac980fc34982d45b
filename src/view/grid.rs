//! Rows and columns of cells that are already text.

use super::figures;
use crate::data::{Cells, Kind, Table};
use crate::syntax::{list, plural};

/// Data with more rows than this shows only its first and last.
pub const ROWS_SHOWN: usize = 20;
/// The same for a model's results, of which a reader wants more.
const RESULT_ROWS_SHOWN: usize = 60;
/// With this many columns, a model's results take two or three bands of a page.
const RESULT_COLUMNS_SHOWN: usize = 21;

#[derive(Clone, Debug, Default)]
pub struct Grid {
    pub columns: Vec<GridColumn>,
    /// Rows are left out before this one.
    pub gap: Option<usize>,
    /// Whether columns beyond the page may be left out, or must follow below.
    pub may_drop_columns: bool,
    /// The first to go, in this order, where the page is too narrow for all.
    pub minor_columns: &'static [&'static str],
    pub caption: Option<String>,
}

#[derive(Clone, Debug)]
pub struct GridColumn {
    pub header: String,
    pub cells: Vec<String>,
    pub is_numeric: bool,
}

/// The positions to show out of `count`, and the place among them where the rest is left out.
pub fn abridge(count: usize, limit: usize) -> (Vec<u32>, Option<usize>) {
    let tail = if count > limit { limit / 4 } else { 0 };
    let head = count.min(limit - tail);
    (
        (0..head).chain(count - tail..count).map(|position| position as u32).collect(),
        (count > limit).then_some(head),
    )
}

impl Grid {
    /// A user's table: numbered rows, and its size below.
    pub fn of_data(table: &Table, limit: usize) -> Grid {
        let (rows, gap) = abridge(table.len(), limit);
        let mut grid = Grid::of(table, &rows, table.width(), gap);
        grid.columns.insert(0, GridColumn::of_positions(&rows));
        grid.may_drop_columns = true;
        grid.caption =
            Some(format!("{} × {}", plural(table.len(), "row"), plural(table.width(), "column")));
        grid
    }

    /// About a page at most, however large the table.
    pub fn of_results(table: &Table) -> Grid {
        let is_wide = table.width() > RESULT_COLUMNS_SHOWN;
        let limit =
            if table.width() > RESULT_COLUMNS_SHOWN / 2 { ROWS_SHOWN } else { RESULT_ROWS_SHOWN };
        let (rows, gap) = abridge(table.len(), limit);
        let width = if is_wide { RESULT_COLUMNS_SHOWN / 2 } else { table.width() };
        let size = plural(table.len(), "row");
        let caption = match is_wide {
            true => Some(format!("{size}, and the first {width} of {} columns", table.width())),
            false => gap.map(|_| size),
        };
        Grid { caption, ..Grid::of(table, &rows, width, gap) }
    }

    /// Its size is then given only if rows are left out.
    pub(super) fn without_positions(&self) -> Grid {
        let mut grid = self.clone();
        if grid.may_drop_columns && grid.columns.first().is_some_and(GridColumn::holds_positions) {
            grid.columns.remove(0);
            grid.caption.take_if(|_| grid.gap.is_none());
        }
        grid
    }

    /// The caption, and the names of the columns that a page has no room for.
    pub(super) fn note(&self, hidden: impl ExactSizeIterator<Item = String>) -> Option<String> {
        let hidden = (hidden.len() > 0).then(|| format!("not shown: {}", list(hidden)));
        self.caption
            .iter()
            .cloned()
            .chain(hidden)
            .reduce(|first, second| format!("{first}; {second}"))
    }

    fn of(table: &Table, rows: &[u32], width: usize, gap: Option<usize>) -> Grid {
        let columns = table
            .iter()
            .take(width)
            .map(|(name, column)| GridColumn::new(name, &column.cells().take(rows)));
        Grid { columns: columns.collect(), gap, ..Grid::default() }
    }
}

impl GridColumn {
    pub fn new(header: &str, cells: &Cells) -> GridColumn {
        GridColumn {
            header: header.to_owned(),
            cells: figures::column(cells),
            is_numeric: cells.kind() == Kind::Number,
        }
    }

    pub(super) fn holds_positions(&self) -> bool {
        self.is_numeric && self.header.is_empty()
    }

    pub fn of_positions(positions: &[u32]) -> GridColumn {
        GridColumn {
            header: String::new(),
            cells: positions.iter().map(u32::to_string).collect(),
            is_numeric: true,
        }
    }
}
