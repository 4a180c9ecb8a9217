//! The lines of assembly around instructions: labels, comments, and the `$` of inline assembly.

pub enum Statement<'t> {
    Label(&'t str),
    /// An instruction or a directive.
    Code(&'t str),
}

/// The labels that a line starts with, and the rest of it without its comment.
pub fn statements(line: &str) -> Vec<Statement<'_>> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let starts_comment = |&(at, c): &(usize, char)| {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        !is_quoted && (c == ';' || line[at..].starts_with("//"))
    };
    let end = line.char_indices().find(starts_comment).map_or(line.len(), |(at, _)| at);
    let (mut rest, mut found) = (line[..end].trim(), Vec::new());
    loop {
        let split = match rest.starts_with('"') {
            true => rest.find("\":").map(|at| (&rest[..=at], &rest[at + 2..])),
            false => rest.split_once(':').filter(|(name, _)| name.trim_end().split(char::is_whitespace).count() == 1),
        };
        let Some((name, after)) = split else { break };
        found.push(Statement::Label(name.trim_end()));
        rest = after.trim_start();
    }
    found.extend((!rest.is_empty()).then_some(Statement::Code(rest)));
    found
}

pub fn is_branch_mnemonic(word: &str) -> bool {
    let word = word.trim().to_ascii_lowercase();
    word == "s_branch" || word.starts_with("s_cbranch_") && !word.contains("fork") && !word.contains("join")
}

/// Puts what `operand` gives in the place of each `$1` or `${...}`. `$$` is a dollar sign.
pub fn expand_template(template: &str, mut operand: impl FnMut(&str) -> Option<String>) -> Result<String, String> {
    let (mut text, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('$') {
        let digits = after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len());
        let name;
        (name, rest) = match after.strip_prefix('{').and_then(|inner| inner.split_once('}')) {
            Some(braced) => braced,
            None => after.split_at(if after.starts_with('$') { 1 } else { digits }),
        };
        text += before;
        text += &operand(name)
            .or((name == "$").then(|| "$".to_owned()))
            .ok_or_else(|| format!("the assembly has no operand '${name}'"))?;
    }
    Ok(text + rest)
}
