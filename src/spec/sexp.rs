//! The surface syntax of terms: words and parenthesized lists.

use super::RowError;

const MAX_DEPTH: usize = 100;

#[derive(Clone, PartialEq)]
pub enum Sexp {
    Word(String),
    List(Vec<Sexp>),
}

impl Sexp {
    /// The word that an error about this term points at.
    pub fn head(&self) -> &str {
        match self {
            Sexp::Word(word) => word,
            Sexp::List(items) => items.first().map_or("(", Sexp::head),
        }
    }
}

/// Parses a sequence of terms. `;` starts a comment, and `$1` stands for the first of `arguments`.
pub fn parse(text: &str, arguments: &[Sexp]) -> Result<Vec<Sexp>, RowError> {
    let code: Vec<&str> = text.lines().map(|line| line.split(';').next().unwrap_or("")).collect();
    let spaced = code.join(" ").replace('(', " ( ").replace(')', " ) ");
    let mut outer: Vec<Vec<Sexp>> = Vec::new();
    let mut items = Vec::new();
    for word in spaced.split_whitespace() {
        match word {
            "(" if outer.len() == MAX_DEPTH => {
                return Err(RowError::new("(", format!("terms nest at most {MAX_DEPTH} deep")));
            }
            "(" => outer.push(std::mem::take(&mut items)),
            ")" => {
                let parent = outer.pop().ok_or_else(|| RowError::new(")", "this term has one ')' too many"))?;
                let list = std::mem::replace(&mut items, parent);
                items.push(Sexp::List(list));
            }
            _ => items.push(substitute(word, arguments)?),
        }
    }
    match outer.is_empty() {
        true => Ok(items),
        false => Err(RowError::new(items.first().map_or("(", Sexp::head), "this term lacks a ')'")),
    }
}

fn substitute(word: &str, arguments: &[Sexp]) -> Result<Sexp, RowError> {
    if let Some((name, ty)) = word.split_once(':') {
        let (name, ty) = (substitute(name, arguments)?, substitute(ty, arguments)?);
        return Ok(Sexp::Word(format!("{}:{}", name.head(), ty.head())));
    }
    let Some(number) = word.strip_prefix('$') else { return Ok(Sexp::Word(word.to_owned())) };
    let argument = number.parse::<usize>().ok().and_then(|number| arguments.get(number.checked_sub(1)?));
    argument.cloned().ok_or_else(|| RowError::new(word, format!("'{word}' has no value in a row of 'each'")))
}
