//! Labels for clusters: numbers from 0, in the order in which the rows first show them.

/// Turns a method's own codes for its groups into labels, as the rows go by in order.
pub struct Numbering {
    labels: Vec<Option<usize>>,
    /// The code behind each label.
    pub codes: Vec<usize>,
    /// The rows seen with each label.
    pub sizes: Vec<usize>,
}

impl Numbering {
    /// For codes below `bound`.
    pub fn new(bound: usize) -> Self {
        Self { labels: vec![None; bound], codes: Vec::new(), sizes: Vec::new() }
    }

    /// Counts the next row, and returns its label.
    pub fn label(&mut self, code: usize) -> usize {
        let label = *self.labels[code].get_or_insert_with(|| {
            self.codes.push(code);
            self.sizes.push(0);
            self.codes.len() - 1
        });
        self.sizes[label] += 1;
        label
    }

    /// The labels in the order of their codes. A code that no row showed has none.
    pub fn labels_by_code(&self) -> Vec<usize> {
        self.labels.iter().flatten().copied().collect()
    }
}
