//! A cursor over text that knows its line and column, and skips spaces and comments after each token.
//!
//! It measures the next word as it arrives there, so that looking at a word again costs nothing.

use crate::error::{Error, FileId, Loc, Result};
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub struct Scanner<'t> {
    text: &'t str,
    at: usize,
    /// Where the next word ends: at `at`, before punctuation.
    word_end: usize,
    /// The byte at `at`, or 0 at the end.
    next: u8,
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
        let mut scanner =
            Scanner { text, at: 0, word_end: 0, next: 0, line: 1, line_start: 0, previous_line: 0, file, comment };
        scanner.move_over_lines(0);
        scanner
    }

    #[inline]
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
        self.next
    }

    #[inline]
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
        let rest = &self.text[self.at..];
        let stop = memchr::memchr3(b'\n', self.comment, b'"', rest.as_bytes()).unwrap_or(rest.len());
        if rest.as_bytes().get(stop) != Some(&b'"') {
            return &rest[..stop];
        }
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
        self.move_to(self.line_end(self.word_end));
    }

    /// From the start of a line, skips those before the first that starts with `byte`. False if none does.
    pub fn skip_to_line_with(&mut self, byte: u8) -> bool {
        let rest = &self.text.as_bytes()[self.at..];
        let start_of_line = |at: usize| {
            let start = rest[..at].iter().rposition(|byte| !b" \t\r".contains(byte));
            start.is_none_or(|before| rest[before] == b'\n').then_some(start)
        };
        let Some(line_feed) = memchr::memchr_iter(byte, rest).find_map(start_of_line) else { return false };
        if let Some(line_feed) = line_feed {
            self.line += memchr::memchr_iter(b'\n', &rest[..line_feed]).count() as u32;
            self.move_to(self.at + line_feed);
        }
        true
    }

    #[inline]
    fn byte_at(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[from..]).map_or(self.text.len(), |length| from + length)
    }

    /// Goes to the first token from `at` on.
    #[inline(never)]
    fn move_to(&mut self, mut at: usize) {
        self.previous_line = self.line;
        let mut next = self.byte_at(at);
        if next == b' ' {
            at += 1;
            next = self.byte_at(at);
        }
        if next <= b' ' || next == self.comment { self.move_over_lines(at) } else { self.arrive(at, next) }
    }

    #[inline(never)]
    fn move_over_lines(&mut self, mut at: usize) {
        loop {
            while self.byte_at(at) == b' ' {
                at += 1;
            }
            match self.byte_at(at) {
                b'\n' => (at, self.line, self.line_start) = (at + 1, self.line + 1, at + 1),
                b'\t' | b'\r' => at += 1,
                next if next == self.comment => at = self.line_end(at),
                next => return self.arrive(at, next),
            }
        }
    }

    #[inline(always)]
    fn arrive(&mut self, at: usize, next: u8) {
        let mut end = at;
        if Self::is_word_byte(next) {
            end += 1;
            while self.text.as_bytes().get(end).is_some_and(|&byte| Self::is_word_byte(byte)) {
                end += 1;
            }
        }
        (self.at, self.word_end, self.next) = (at, end, next);
    }

    /// Skips one token of any kind.
    #[inline]
    pub fn skip_token(&mut self) -> Result<()> {
        match self.next {
            _ if self.word_end > self.at => self.move_to(self.word_end),
            b'"' => drop(self.string()?),
            _ if self.at_end() => return self.loc().fail("the input ends too soon"),
            // The first byte of a character says how many it has.
            first => self.move_to(self.at + first.leading_ones().max(1) as usize),
        }
        Ok(())
    }

    /// Skips from an opening bracket to the one that closes it.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let mut depth = 0;
        loop {
            depth += match self.next {
                b'(' | b'[' | b'{' => 1,
                b')' | b']' | b'}' => -1,
                _ => 0,
            };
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
            self.move_to(self.at + 1);
        }
        found
    }

    pub fn eat_text(&mut self, text: &str) -> bool {
        let found = self.text[self.at..].starts_with(text);
        if found {
            self.move_to(self.at + text.len());
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Error {
        self.expected(&format!("'{}'", byte as char))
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
        &self.text[self.at..self.word_end]
    }

    /// The next word, or what stands between the next quotes.
    pub fn peek_name(&self) -> &'t str {
        match self.text[self.at..].strip_prefix('"') {
            Some(rest) => &rest[..memchr::memchr2(b'"', b'\n', rest.as_bytes()).unwrap_or(rest.len())],
            None => self.peek_word(),
        }
    }

    #[inline]
    pub fn word(&mut self) -> &'t str {
        let word = self.peek_word();
        self.skip_word();
        word
    }

    /// Moves past what `peek_word` gives.
    #[inline]
    pub fn skip_word(&mut self) {
        if self.word_end > self.at {
            self.move_to(self.word_end);
        }
    }

    #[inline(always)]
    pub fn is_at_word(&self, word: &str) -> bool {
        self.word_end - self.at == word.len() && self.text.as_bytes()[self.at..].starts_with(word.as_bytes())
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.is_at_word(word);
        if found {
            self.move_to(self.word_end);
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_word(word)) }
    }

    #[cold]
    fn expected_word(&self, word: &str) -> Error {
        self.expected(&format!("'{word}'"))
    }

    #[inline]
    pub fn number(&mut self) -> Result<u32> {
        let number = self.peek_word().parse().map_err(|_| self.expected("a number below 2^32"))?;
        self.skip_word();
        Ok(number)
    }

    /// A name such as `%12`, if that comes next: up to nine digits, of which the first is not 0.
    #[inline]
    pub fn eat_numbered(&mut self, sigil: u8) -> Option<u32> {
        let (mut end, mut number) = (self.at + 1, 0u32);
        if self.next != sigil || !matches!(self.byte_at(end), b'1'..=b'9') {
            return None;
        }
        while let digit @ 0..10 = self.byte_at(end).wrapping_sub(b'0') {
            (end, number) = (end + 1, number.wrapping_mul(10).wrapping_add(digit.into()));
        }
        if end - self.at > 10 || Self::is_word_byte(self.byte_at(end)) {
            return None;
        }
        self.move_to(end);
        Some(number)
    }

    /// In decimal, or in hex after `0x`.
    pub fn number_below(&mut self, bound: u64) -> Result<u32> {
        let word = self.peek_word();
        let number = word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| u32::from_str_radix(hex, 16)).ok();
        let number = number.filter(|&number| u64::from(number) < bound);
        let number = number.ok_or_else(|| self.expected(&format!("a number below {bound}")))?;
        self.skip_word();
        Ok(number)
    }

    /// A quoted string, in which `\5C` is a byte in hex.
    pub fn string(&mut self) -> Result<Cow<'t, [u8]>> {
        if let Some(rest) = self.text.as_bytes()[self.at..].strip_prefix(b"\"")
            && let Some(length) = memchr::memchr3(b'"', b'\\', b'\n', rest).filter(|&stop| rest[stop] == b'"')
        {
            self.move_to(self.at + length + 2);
            return Ok(rest[..length].into());
        }
        let body = self.rest_of_line().strip_prefix('"').ok_or_else(|| self.expected("a quoted string"))?;
        let body = body.split_once('"').ok_or_else(|| self.loc().error("this string does not end"))?.0;
        let loc = self.loc();
        self.move_to(self.at + body.len() + 2);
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
