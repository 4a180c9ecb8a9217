//! A cursor over text that knows its line and column, and skips spaces and comments after each token.

use crate::error::{Error, FileId, Loc, Result};
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub struct Scanner<'t> {
    text: &'t str,
    at: usize,
    line: u32,
    line_start: usize,
    /// The line on which the last token ended.
    previous_line: u32,
    file: FileId,
    /// The first character of a comment: `;`, or the `/` of `//`.
    comment: u8,
}

static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-' | b'+');
        byte += 1;
    }
    table
};

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str, file: FileId, comment: u8) -> Self {
        let mut scanner = Scanner { text, at: 0, line: 1, line_start: 0, previous_line: 0, file, comment };
        scanner.skip_space();
        scanner
    }

    pub fn is_word_byte(byte: u8) -> bool {
        IS_WORD_BYTE[byte as usize]
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        Loc { file: self.file, line: self.line, column: (self.at - self.line_start + 1) as u32 }
    }

    /// The next byte, or 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    pub fn at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Whether the next token is on the line of the last one.
    #[inline]
    pub fn on_same_line(&self) -> bool {
        self.line == self.previous_line && !self.at_end()
    }

    pub fn rest_of_line(&self) -> &'t str {
        let rest = &self.text[self.at..];
        &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())]
    }

    /// The rest of the line, up to its comment.
    pub fn rest_of_code(&self) -> &'t str {
        let (line, mut is_quoted) = (self.rest_of_line(), false);
        let end = memchr::memchr2_iter(b'"', self.comment, line.as_bytes()).find(|&at| {
            is_quoted ^= line.as_bytes()[at] == b'"';
            !is_quoted && line.as_bytes()[at] == self.comment
        });
        &line[..end.unwrap_or(line.len())]
    }

    /// What is left of the statement that the last token was in. Nothing if the next token starts another.
    pub fn rest_of_statement(&self) -> &'t str {
        if self.on_same_line() || self.peek() == b',' { self.rest_of_code() } else { "" }
    }

    pub fn skip_line(&mut self) {
        self.advance(self.rest_of_line().len());
    }

    #[inline]
    fn advance(&mut self, bytes: usize) {
        self.at += bytes;
        self.previous_line = self.line;
        self.skip_space();
    }

    #[inline]
    fn skip_space(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'\n' => {
                    self.at += 1;
                    self.line += 1;
                    self.line_start = self.at;
                }
                byte if byte == self.comment => self.at += self.rest_of_line().len(),
                _ => return,
            }
        }
    }

    /// Skips one token of any kind.
    pub fn skip_token(&mut self) -> Result<()> {
        match (self.peek(), self.text[self.at..].chars().next()) {
            (b'"', _) => drop(self.string()?),
            (byte, _) if Self::is_word_byte(byte) => drop(self.word()),
            (_, Some(other)) => self.advance(other.len_utf8()),
            (_, None) => return self.loc().fail("the input ends too soon"),
        }
        Ok(())
    }

    /// Skips from an opening bracket to the one that closes it.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let mut depth = 0;
        loop {
            depth += i32::from(b"([{".contains(&self.peek())) - i32::from(b")]}".contains(&self.peek()));
            self.skip_token()?;
            if depth <= 0 {
                return Ok(());
            }
        }
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    pub fn eat_text(&mut self, text: &str) -> bool {
        let found = self.text[self.at..].starts_with(text);
        if found {
            self.advance(text.len());
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("'{}'", byte as char))) }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        match (self.peek_word(), self.text[self.at..].chars().next()) {
            (_, None) => self.loc().error(format!("expected {what}, but the input ends here")),
            ("", Some(other)) => self.loc().error(format!("expected {what}, found {other:?}")),
            (word, _) => self.loc().error(format!("expected {what}, found '{word}'")),
        }
    }

    /// The name, keyword or number that comes next. It is empty before punctuation.
    #[inline]
    pub fn peek_word(&self) -> &'t str {
        let rest = &self.text[self.at..];
        &rest[..rest.bytes().position(|byte| !Self::is_word_byte(byte)).unwrap_or(rest.len())]
    }

    /// The next word, or what stands between the next quotes.
    pub fn peek_name(&self) -> &'t str {
        match self.text[self.at..].strip_prefix('"') {
            Some(rest) => rest.split(['"', '\n']).next().unwrap_or(rest),
            None => self.peek_word(),
        }
    }

    #[inline]
    pub fn word(&mut self) -> &'t str {
        let word = self.peek_word();
        self.consume(word);
        word
    }

    /// Moves past what `peek_word` gave.
    #[inline]
    pub fn consume(&mut self, word: &str) {
        if !word.is_empty() {
            self.advance(word.len());
        }
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.peek() == word.as_bytes()[0] && self.peek_word() == word;
        if found {
            self.advance(word.len());
        }
        found
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("'{word}'"))) }
    }

    pub fn number(&mut self) -> Result<u32> {
        let word = self.peek_word();
        let number = word.parse().map_err(|_| self.expected("a number below 2^32"))?;
        self.consume(word);
        Ok(number)
    }

    /// In decimal, or in hex after `0x`.
    pub fn number_below(&mut self, bound: u64) -> Result<u32> {
        let word = self.peek_word();
        let number = word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| u32::from_str_radix(hex, 16)).ok();
        let number = number.filter(|&number| u64::from(number) < bound);
        let number = number.ok_or_else(|| self.expected(&format!("a number below {bound}")))?;
        self.consume(word);
        Ok(number)
    }

    /// A quoted string, in which `\5C` is a byte in hex.
    pub fn string(&mut self) -> Result<Cow<'t, [u8]>> {
        let body = self.rest_of_line().strip_prefix('"').ok_or_else(|| self.expected("a quoted string"))?;
        let body = body.split_once('"').ok_or_else(|| self.loc().error("this string does not end"))?.0;
        let loc = self.loc();
        self.advance(body.len() + 2);
        if !body.contains('\\') {
            return Ok(body.as_bytes().into());
        }
        let (mut bytes, mut rest) = (Vec::new(), body);
        while let Some((plain, escape)) = rest.split_once('\\') {
            bytes.extend(plain.bytes());
            let hex = escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
            let (byte, length) = hex.map_or((b'\\', 1), |byte| (byte, 2));
            if hex.is_none() && !escape.starts_with('\\') {
                return loc.fail("in a string, a backslash comes before two hex digits or another backslash");
            }
            bytes.push(byte);
            rest = &escape[length..];
        }
        bytes.extend(rest.bytes());
        Ok(bytes.into())
    }

    /// What follows a sigil: a word, or a quoted string.
    #[inline]
    pub fn name(&mut self, sigil: u8) -> Result<Cow<'t, str>> {
        self.expect(sigil)?;
        self.bare_name()
    }

    #[inline]
    pub fn bare_name(&mut self) -> Result<Cow<'t, str>> {
        match self.word() {
            "" if self.peek() == b'"' => Ok(String::from_utf8_lossy(&self.string()?).into_owned().into()),
            "" => Err(self.expected("a name")),
            word => Ok(word.into()),
        }
    }

    /// Whether a list goes on, for `while more(..)` loops that start after its opening bracket.
    #[inline]
    pub fn more(&mut self, close: u8, first: &mut bool) -> Result<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if !std::mem::take(first) && !self.eat(b',') {
            return Err(self.expected(&format!("',' or '{}'", close as char)));
        }
        Ok(true)
    }
}
