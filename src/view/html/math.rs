//! LaTeX as MathML, which browsers draw without a script.

use math_core::{LatexToMathML, MathDisplay};

use super::escape;

/// In bytes. The converter recurses as deep as a formula nests.
const LONGEST: usize = 10_000;

/// Numbers the equations of one page.
#[derive(Default)]
pub struct Typesetter(LatexToMathML);

impl Typesetter {
    pub fn inline(&mut self, latex: &str) -> String {
        self.convert(latex, MathDisplay::Inline)
    }

    pub fn display(&mut self, latex: &str) -> String {
        format!("<span class=\"equation\">{}</span>", self.convert(latex, MathDisplay::Block))
    }

    /// What cannot be converted is shown as written, with the reason.
    fn convert(&mut self, latex: &str, display: MathDisplay) -> String {
        let converted = if latex.len() > LONGEST {
            Err("This formula is too long.".to_owned())
        } else {
            self.0.convert_with_global_state(latex, display).map_err(|error| error.error_message())
        };
        converted.map(|converted| converted.mathml).unwrap_or_else(|reason| {
            format!(
                "<span class=\"flaw\"><code>{}</code> {}</span>",
                escape(latex),
                escape(&reason)
            )
        })
    }
}
