//! The kinds of token. A token holds no text: its span finds that in the source.

use logos::Logos;

pub const KEYWORDS: [&str; 18] = [
    "fn", "return", "if", "else", "for", "in", "while", "break", "continue", "and", "or", "not",
    "import", "as", "true", "false", "none", "missing",
];

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\x0C\u{A0}\u{3000}]+")]
#[rustfmt::skip]
pub enum Token {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    #[regex(r"`[^`\n]+`")]
    Name,
    #[regex(r"([0-9][0-9_]*(\.([0-9][0-9_]*)?)?|\.[0-9][0-9_]*)([eE][+-]?[0-9]+)?")]
    Number,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    #[regex(r#"'([^'\\\n]|\\[^\n])*'"#)]
    #[regex(r#"r("[^"\n]*"|'[^'\n]*')"#)]
    Text,
    #[regex(r"#[^\n]*", allow_greedy = true)]
    Comment,
    #[token("\n")] Newline,

    #[token("fn")] Fn,
    #[token("return")] Return,
    #[token("if")] If,
    #[token("else")] Else,
    #[token("for")] For,
    #[token("in")] In,
    #[token("while")] While,
    #[token("break")] Break,
    #[token("continue")] Continue,
    #[token("and")] And,
    #[token("or")] Or,
    #[token("not")] Not,
    #[token("import")] Import,
    #[token("as")] As,
    #[token("true")] True,
    #[token("false")] False,
    #[token("none")] None,
    #[token("missing")] Missing,

    #[token("(")] ParenOpen,
    #[token(")")] ParenClose,
    #[token("[")] BracketOpen,
    #[token("]")] BracketClose,
    /// Opens a record. Layout turns those that open a block into `BlockOpen`.
    #[token("{")] BraceOpen,
    #[token("}")] BraceClose,
    BlockOpen,

    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token(".")] Dot,
    #[token("...")] Ellipsis,
    #[token("$")] Dollar,
    #[token("~")] Tilde,
    #[token("=>")] Arrow,
    #[token("|>")] Pipe,
    #[token("=")] Assign,
    #[token("+=")] PlusAssign,
    #[token("-=")] MinusAssign,
    #[token("*=")] StarAssign,
    #[token("/=")] SlashAssign,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("//")] DoubleSlash,
    #[token("%")] Percent,
    #[token("@")] At,
    #[token("^")] Caret,
    #[token("==")] Equal,
    #[token("!=")] NotEqual,
    #[token("<")] Less,
    #[token("<=")] AtMost,
    #[token(">")] Greater,
    #[token(">=")] AtLeast,

    /// `f"a{x:>3}"` is `FormatOpen FormatText HoleOpen Name Colon FormatText HoleClose FormatClose`.
    #[token("f\"")] #[token("f'")] FormatOpen,
    FormatText,
    HoleOpen,
    HoleClose,
    FormatClose,

    /// No part of mls. The longer spellings are other languages', kept whole so that a hint can name them.
    #[token("<-")] #[token("<<-")] #[token("->")] #[token("**")] #[token("&&")] #[token("||")]
    #[token("===")] #[token(":=")] #[regex("%(>|in|\\*|/)?%")]
    Foreign,
}

impl Token {
    /// Whether an expression can end with this token.
    pub fn ends_operand(self) -> bool {
        use Token::*;
        matches!(
            self,
            Name | Number
                | Text
                | True
                | False
                | None
                | Missing
                | ParenClose
                | BracketClose
                | BraceClose
                | FormatClose
        )
    }

    /// Whether a `{` after this token opens a block, and not a record.
    pub fn precedes_block(self) -> bool {
        self.ends_operand() || self == Token::Else
    }

    /// Whether a statement goes on after a line that ends with this token.
    pub fn continues_line(self) -> bool {
        use Token::*;
        matches!(
            self,
            And | Or
                | In
                | Else
                | Tilde
                | Arrow
                | Pipe
                | Assign
                | PlusAssign
                | MinusAssign
                | StarAssign
                | SlashAssign
                | Plus
                | Minus
                | Star
                | Slash
                | DoubleSlash
                | Percent
                | At
                | Caret
                | Equal
                | NotEqual
                | Less
                | AtMost
                | Greater
                | AtLeast
        )
    }

    /// The token that closes this one, if it opens something.
    pub fn closer(self) -> Option<Token> {
        match self {
            Token::ParenOpen => Some(Token::ParenClose),
            Token::BracketOpen => Some(Token::BracketClose),
            Token::BraceOpen | Token::BlockOpen => Some(Token::BraceClose),
            Token::FormatOpen => Some(Token::FormatClose),
            Token::HoleOpen => Some(Token::HoleClose),
            _ => Option::None,
        }
    }

    pub fn is_closer(self) -> bool {
        use Token::*;
        matches!(self, ParenClose | BracketClose | BraceClose | FormatClose | HoleClose)
    }
}
