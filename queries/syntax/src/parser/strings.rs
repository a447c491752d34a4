//! String, command and character literals, read straight from the text.

use std::ops::Range;

use types::{Symbol, Ty};

use super::{Parsed, Parser, range};
use crate::chars::{identifier_length, is_identifier_start, normalize_identifier};
use crate::lexer::{Bracket, Tok};
use crate::{Ast, Head, Kind};

enum Piece {
    /// In a triple-quoted literal this is at most one line.
    Text(Range<usize>),
    Interpolation(Ast),
}

impl Parser<'_> {
    pub(super) fn string(&mut self) -> Parsed {
        self.literal(false)
    }

    /// A literal without escapes or interpolation: a command, or the argument of a string macro.
    pub(super) fn raw_string(&mut self) -> Parsed {
        self.literal(true)
    }

    pub(super) fn at_nonstandard_name(&self) -> bool {
        let rest = &self.text.as_bytes()[self.token.start..];
        rest.starts_with(b"var\"") && !rest.starts_with(b"var\"\"\"")
    }

    /// `var"any text"`
    pub(super) fn nonstandard_name(&mut self) -> Parsed {
        let start = self.advance().start;
        let literal = self.raw_string()?;
        if !self.token.spaced && (self.peek().is_word() || matches!(self.peek(), Tok::Number(_) | Tok::DoubleQuote)) {
            return self.fail("nothing may be attached to a `var\"…\"` name");
        }
        let name = normalize_identifier(literal.as_str().unwrap_or_default());
        Ok(Ast::symbol(Symbol::new(&name), self.span_from(start)))
    }

    fn literal(&mut self, raw: bool) -> Parsed {
        let bytes = self.text.as_bytes();
        let start = self.token.start;
        let quote = bytes[start];
        let width = if bytes[start..].starts_with(&[quote; 3]) { 3 } else { 1 };
        let (mut pieces, end) = self.pieces(start, width, raw)?;
        if width == 3 {
            dedent(bytes, &mut pieces);
        }
        self.resume_at(end);

        let mut parts = Vec::new();
        let mut text = Vec::new();
        let mut text_start = start + width;
        for piece in pieces {
            match piece {
                Piece::Text(part) if raw => unescape_raw(&bytes[part], quote, &mut text),
                Piece::Text(part) => self.unescape(part, &mut text)?,
                Piece::Interpolation(value) => {
                    if !text.is_empty() {
                        parts.push(Ast::string(&text, self.span(text_start, value.span.range.start().into())));
                        text.clear();
                    }
                    text_start = value.span.range.end().into();
                    parts.push(value);
                }
            }
        }
        if parts.is_empty() {
            return Ok(Ast::string(text, self.span_from(start)));
        }
        if !text.is_empty() {
            parts.push(Ast::string(text, self.span(text_start, end - width)));
        }
        Ok(self.node(Head::String, parts, start))
    }

    /// The pieces of the literal whose delimiter, `width` bytes long, is at `start`; and where it ends.
    fn pieces(&mut self, start: usize, width: usize, raw: bool) -> Parsed<(Vec<Piece>, usize)> {
        let bytes = self.text.as_bytes();
        let delimiter = &bytes[start..start + width];
        let mut pieces = Vec::new();
        let (mut from, mut at) = (start + width, start + width);
        loop {
            let is_special = |&byte: &u8| matches!(byte, b'\\' | b'$' | b'\n' | b'\r') || byte == delimiter[0];
            let Some(skipped) = bytes.get(at..).and_then(|rest| rest.iter().position(is_special)) else {
                return self.fail_in(range(start, start + width), "this literal is never closed");
            };
            at += skipped;
            let rest = &bytes[at..];
            // Where the text before this byte stops, where reading goes on, and what stands between.
            let (stop, next, interpolation) = match rest {
                _ if rest.starts_with(delimiter) => (at, at + width, None),
                [b'\\', b'\n' | b'\r', ..] if !raw => {
                    let line = at + 1 + line_break_length(&rest[1..]);
                    (at, line + indentation(&bytes[line..]).len(), None)
                }
                [b'\n' | b'\r', ..] if width == 3 => (at + line_break_length(rest), at + line_break_length(rest), None),
                [b'$', ..] if !raw => {
                    let (value, next) = self.interpolation(at)?;
                    (at, next, Some(value))
                }
                [b'\\', escaped, ..] if !raw || *escaped == b'\\' || *escaped == delimiter[0] => {
                    at += 2;
                    continue;
                }
                _ => {
                    at += 1;
                    continue;
                }
            };
            if from < stop {
                pieces.push(Piece::Text(from..stop));
            }
            pieces.extend(interpolation.map(Piece::Interpolation));
            if rest.starts_with(delimiter) {
                return Ok((pieces, next));
            }
            (from, at) = (next, next);
        }
    }

    /// What follows the `$` at `dollar`, and where it ends.
    fn interpolation(&mut self, dollar: usize) -> Parsed<(Ast, usize)> {
        let rest = &self.text[dollar + 1..];
        if rest.starts_with(is_identifier_start) {
            let end = dollar + 1 + identifier_length(rest);
            return Ok((self.name_between(dollar + 1, end), end));
        }
        if !rest.starts_with('(') {
            let message = "`$` in a string needs a name or `(` after it; a dollar sign is written `\\$`";
            return self.fail_in(range(dollar, dollar + 1), message);
        }
        self.resume_at(dollar + 2);
        self.within(self.context.bracketed(), |parser| {
            let mut value = parser.element()?;
            if parser.peek() != Tok::Close(Bracket::Round) {
                return parser.expected("the `)` of an interpolation");
            }
            // Wrapped, so that it can be told from the text around it.
            if let Kind::String(_) = value.kind {
                let span = value.span;
                value = Ast::expr(Head::String, [value], span);
            }
            Ok((value, parser.token.end))
        })
    }

    pub(super) fn character(&mut self) -> Parsed {
        let bytes = self.text.as_bytes();
        let start = self.token.start;
        let mut end = start + if bytes[start..].starts_with(b"'''") { 2 } else { 1 };
        while end < bytes.len() && bytes[end] != b'\'' {
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        if end >= bytes.len() {
            return self.fail_in(range(start, start + 1), "this character literal is never closed");
        }
        let mut encoded = Vec::new();
        self.unescape(start + 1..end, &mut encoded)?;
        self.resume_at(end + 1);
        // A `Char` holds one lead byte and its continuation bytes, left-aligned, whether or not they are valid.
        let is_one = encoded.split_first().is_some_and(|(lead, rest)| {
            let allowed = if (0xc0..0xf8).contains(lead) { lead.leading_ones() as usize - 1 } else { 0 };
            rest.len() <= allowed && rest.iter().all(|byte| byte & 0xc0 == 0x80)
        });
        if !is_one {
            return self.fail_in(range(start, end + 1), "single quotes hold one character; a string takes `\"`");
        }
        let bits = encoded.iter().zip([24, 16, 8, 0]).map(|(&byte, shift)| u64::from(byte) << shift).sum();
        Ok(Ast::bits(Ty::CHAR, bits, self.span_from(start)))
    }

    fn unescape(&self, part: Range<usize>, output: &mut Vec<u8>) -> Parsed<()> {
        let mut rest = &self.text.as_bytes()[part.clone()];
        while let Some(plain) = memchr::memchr2(b'\\', b'\r', rest) {
            output.extend(&rest[..plain]);
            rest = &rest[plain..];
            let length = if rest[0] == b'\r' {
                output.push(b'\n');
                line_break_length(rest)
            } else if let Some(length) = decode_escape(&rest[1..], output) {
                1 + length
            } else {
                let at = part.end - rest.len();
                let shown: String = self.text[at..].chars().take(2).collect();
                return self.fail_in(range(at, at + shown.len()), format!("`{shown}` does not start a valid escape"));
            };
            rest = &rest[length..];
        }
        output.extend(rest);
        Ok(())
    }
}

/// Decodes what follows a backslash, and gives its length.
fn decode_escape(text: &[u8], output: &mut Vec<u8>) -> Option<usize> {
    let number = |skip: usize, most: usize, radix: u32| {
        let digits = text[skip..].iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
        (count > 0).then_some((value, skip + count))
    };
    let (value, length) = match *text.first()? {
        b'x' => number(1, 2, 16)?,
        b'0'..=b'7' => number(0, 3, 8)?,
        letter @ (b'u' | b'U') => {
            let (code, length) = number(1, if letter == b'u' { 4 } else { 8 }, 16)?;
            match char::from_u32(code) {
                Some(c) => output.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                // Julia encodes a lone surrogate like any other code point.
                None if code < 0xe000 => {
                    output.extend([0xed, 0x80 | (code >> 6 & 0x3f) as u8, 0x80 | (code & 0x3f) as u8])
                }
                None => return None,
            }
            return Some(length);
        }
        itself @ (b'\\' | b'\'' | b'"' | b'$' | b'`') => (itself.into(), 1),
        b'e' => (0x1b, 1),
        // These letters name the control codes from 7 up.
        letter => (7 + b"abtnvfr".iter().position(|&other| other == letter)? as u32, 1),
    };
    output.push(u8::try_from(value).ok()?);
    Some(length)
}

/// Backslashes are literal, except that a run of them before a quote is halved.
fn unescape_raw(mut text: &[u8], quote: u8, output: &mut Vec<u8>) {
    while let Some(plain) = memchr::memchr2(b'\\', b'\r', text) {
        output.extend(&text[..plain]);
        text = &text[plain..];
        if text[0] == b'\r' {
            output.push(b'\n');
            text = &text[line_break_length(text)..];
        } else {
            let run = text.iter().take_while(|&&byte| byte == b'\\').count();
            let is_halved = text.get(run).is_none_or(|&next| next == quote);
            output.extend(&text[..if is_halved { run / 2 } else { run }]);
            // What follows the run is kept as it is, even a carriage return.
            output.extend(text.get(run));
            text = text.get(run + 1..).unwrap_or_default();
        }
    }
    output.extend(text);
}

/// Drops a triple-quoted literal's first line if it is empty, and the indentation that later lines share.
fn dedent(source: &[u8], pieces: &mut Vec<Piece>) {
    let is_line_break = |byte: u8| matches!(byte, b'\n' | b'\r');
    let is_blank = |piece: &Piece| matches!(piece, Piece::Text(part) if is_line_break(source[part.start]));
    let ends_line = |piece: &Piece| matches!(piece, Piece::Text(part) if is_line_break(source[part.end - 1]));
    let line_starts: Vec<usize> = (1..=pieces.len())
        .filter(|&index| ends_line(&pieces[index - 1]) && !pieces.get(index).is_some_and(is_blank))
        .collect();
    let indentations = line_starts.iter().map(|&index| match pieces.get(index) {
        Some(Piece::Text(part)) => indentation(&source[part.clone()]),
        _ => &[],
    });
    let shared = indentations.reduce(|a, b| &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]);
    let drops_first = pieces.first().is_some_and(is_blank);
    for index in line_starts {
        if let Some(Piece::Text(part)) = pieces.get_mut(index) {
            part.start += shared.map_or(0, <[u8]>::len);
        }
    }
    if drops_first {
        pieces.remove(0);
    }
}

pub(super) fn indentation(line: &[u8]) -> &[u8] {
    &line[..line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()]
}

fn line_break_length(text: &[u8]) -> usize {
    if text.starts_with(b"\r\n") { 2 } else { 1 }
}
