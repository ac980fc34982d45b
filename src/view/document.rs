//! A page of results, without its layout.

use std::rc::Rc;

use super::Grid;
use super::chart::Figure;
use crate::data::Table;

#[derive(Clone, Debug, Default)]
pub struct Document {
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub enum Block {
    Title(String),
    /// Names the block that follows.
    Heading(String),
    /// Prose, wrapped to the page.
    Paragraph(String),
    /// Lines that keep their breaks and spaces: the user's own text, code, an equation.
    Verbatim(String),
    /// Items between brackets, wrapped to the page.
    Sequence(Vec<String>),
    /// Labels and their values, a line each.
    Pairs(Vec<(String, String)>),
    Grid(Grid),
    Figure(Rc<Figure>),
    /// A labelled part, such as a record's field.
    Section(String, Document),
}

impl Document {
    pub fn titled(title: impl Into<String>) -> Document {
        Block::Title(title.into()).into()
    }

    /// Whether it is only what `print` gives of a text, a number or a vector.
    pub fn is_plain(&self) -> bool {
        matches!(self.blocks[..], [Block::Verbatim(_) | Block::Sequence(_)])
    }

    pub fn with(mut self, block: Block) -> Document {
        self.blocks.push(block);
        self
    }

    pub fn then(mut self, rest: Document) -> Document {
        self.blocks.extend(rest.blocks);
        self
    }

    pub fn heading(self, heading: impl Into<String>) -> Document {
        self.with(Block::Heading(heading.into()))
    }

    /// An empty text adds nothing.
    pub fn paragraph(self, text: impl Into<String>) -> Document {
        let text = text.into();
        if text.is_empty() { self } else { self.with(Block::Paragraph(text)) }
    }

    pub fn verbatim(self, text: impl Into<String>) -> Document {
        self.with(Block::Verbatim(text.into()))
    }

    pub fn pairs<L: Into<String>>(self, pairs: impl IntoIterator<Item = (L, String)>) -> Document {
        self.with(Block::Pairs(
            pairs.into_iter().map(|(label, value)| (label.into(), value)).collect(),
        ))
    }

    /// For a reader who has no code in which to use them.
    pub fn without_positions(&self) -> Document {
        let blocks = self.blocks.iter().map(|block| match block {
            Block::Grid(grid) => Block::Grid(grid.without_positions()),
            Block::Section(label, part) => Block::Section(label.clone(), part.without_positions()),
            other => other.clone(),
        });
        Document { blocks: blocks.collect() }
    }

    /// A table of results under a heading, with all its columns.
    pub fn table(self, heading: impl Into<String>, table: &Table) -> Document {
        self.heading(heading).with(Block::Grid(Grid::of_results(table)))
    }
}

impl From<Block> for Document {
    fn from(block: Block) -> Self {
        Document { blocks: vec![block] }
    }
}
