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
        self.mathml(latex, display).unwrap_or_else(|reason| {
            format!(
                "<span class=\"flaw\"><code>{}</code> {}</span>",
                escape(latex),
                escape(&reason)
            )
        })
    }

    fn mathml(&mut self, latex: &str, display: MathDisplay) -> Result<String, String> {
        if latex.len() > LONGEST {
            return Err("This formula is too long.".to_owned());
        }
        let converted = self.0.convert_with_global_state(latex, display);
        let mathml = converted.map_err(|error| error.error_message())?.mathml;
        if latex.contains(r"\operatorname") && !self.is_escaped(&mathml, latex, display) {
            return Err(r"The name in \operatorname must be a plain word.".to_owned());
        }
        Ok(mathml)
    }

    /// The converter copies an operator's name as it is, so that a `<` in one would open a tag. It
    /// does escape upright letters, and the formula written with those shows how many to expect.
    fn is_escaped(&self, mathml: &str, latex: &str, display: MathDisplay) -> bool {
        let upright = latex.replace(r"\operatorname", r"\mathrm ").replace(r"\limits", " ");
        let signs = |mathml: &str| mathml.matches("&lt;").count();
        let expected = self.0.convert_with_local_state(&upright, display);
        expected.is_ok_and(|expected| signs(&expected.mathml) == signs(mathml))
    }
}
