//! The strings, names and numbers of assembly.

use crate::error::Result;
use crate::isa::gcn::integer;

/// The bytes of a string in quotes, or of a bare word.
pub fn unquoted(text: &str) -> Result<Vec<u8>, String> {
    let Some(mut rest) = text.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map(str::as_bytes)
    else {
        return Ok(text.trim().into());
    };
    let mut bytes = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        let digits = rest.iter().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
        bytes.push(match byte {
            b'\\' if digits > 0 => {
                rest.split_off(..digits).unwrap_or_default().iter().fold(0, |all: u8, digit| all << 3 | digit & 7)
            }
            b'\\' => {
                let letter =
                    rest.split_off_first().and_then(|letter| b"\\\"ntrbf".iter().position(|own| own == letter));
                b"\\\"\n\t\r\x08\x0c"[letter.ok_or("this string has an unknown escape")?]
            }
            _ => byte,
        });
    }
    Ok(bytes)
}

pub fn name_of(text: &str) -> Result<String, String> {
    String::from_utf8(unquoted(text)?).map_err(|_| "a name is not UTF-8".to_owned())
}

pub fn count(text: &str, most: u64) -> Result<u64, String> {
    let number = integer(text).and_then(|number| u64::try_from(number).ok()).filter(|&number| number <= most);
    number.ok_or_else(|| format!("expected a number up to {most}, and found '{}'", text.trim()))
}

/// A symbol, and what is added to it.
pub fn with_addend(text: &str) -> (&str, i64) {
    let addend = |at: usize| Some((&text[..at], integer(text[at..].trim_start_matches('+'))? as i64));
    text.rfind(['+', '-']).and_then(addend).unwrap_or((text, 0))
}
