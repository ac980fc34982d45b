//! Each input's share of the splits' gain, as a field, a table and a picture.

use super::pictures::bars;
use crate::data::{Text, table};
use crate::models::framework::supervised::Schema;
use crate::runtime::{Record, Result};
use crate::view::Document;
use crate::view::chart::{Axis, Chart, Paint};

/// A summary or a picture has at most this many inputs.
const MOST_SHOWN: usize = 20;

pub struct Shares(Vec<(Text, f64)>);

impl Shares {
    /// `shares` has one for each design column.
    pub fn new(schema: &Schema, shares: &[f64]) -> Self {
        Shares(schema.encoder.names().into_iter().zip(shares.iter().copied()).collect())
    }

    pub fn record(self) -> Record {
        self.0.into_iter().map(|(name, share)| (name, share.into())).collect()
    }

    pub fn summary(mut self) -> Result<Document> {
        self.0.retain(|(_, share)| *share > 0.0);
        let heading = format!("Inputs used{}", self.keep_leading());
        let (inputs, shares): (Vec<Text>, Vec<f64>) = self.0.into_iter().unzip();
        Ok(Document::default().table(heading, &table! {"input" => inputs, "importance" => shares}?))
    }

    /// `caption` is the model's.
    pub fn chart(mut self, caption: &str) -> Chart {
        let title = format!("{caption}: importance{}", self.keep_leading().replace(':', ","));
        let spans = self.0.iter().map(|(name, share)| (name.to_string(), [0.0, *share]));
        bars(spans.collect(), Axis::linear("share of the splits' gain"), Paint::Next).titled(title)
    }

    /// Keeps the largest, in order, and gives the end of a heading that says so.
    fn keep_leading(&mut self) -> String {
        let count = self.0.len();
        self.0.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.0.truncate(MOST_SHOWN);
        match count {
            ..=MOST_SHOWN => String::new(),
            _ => format!(": the first {MOST_SHOWN} of {count}"),
        }
    }
}
