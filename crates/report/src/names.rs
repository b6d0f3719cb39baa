//! Making a program's names fit a line, and keeping them text.

use std::borrow::Cow;

/// Escapes what a terminal would act on, and what would reorder the line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// A word as it must be typed into a shell.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-+=/.,:@%".contains(c)) {
        word.into()
    } else if printable(word) == word {
        format!("'{}'", word.replace('\'', r"'\''")).into()
    } else {
        let escape = |&byte: &u8| match byte {
            b' '..=b'~' if !b"'\\".contains(&byte) => char::from(byte).into(),
            b'\n' => r"\n".into(),
            _ => format!("\\x{byte:02x}"),
        };
        format!("$'{}'", word.as_bytes().iter().map(escape).collect::<String>()).into()
    }
}

/// A command as it must be typed into a shell.
pub fn shell_line(words: &[String]) -> String {
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}

/// A source file's name, with its directory where the name alone says little.
pub(crate) fn short_path(path: &str) -> &str {
    let is_common = ["/mod.rs", "/lib.rs", "/main.rs"].iter().any(|name| path.contains(name));
    path.rmatch_indices('/').nth(usize::from(is_common)).map_or(path, |(at, _)| &path[at + 1..])
}

/// Drops directories, then template arguments from the innermost out, until the name fits or none are left.
pub(crate) fn shorten(name: &str, room: usize) -> String {
    let fits = |name: &String| name.chars().count() <= room;
    if name.chars().count() <= room {
        return name.into();
    }
    let name = match name.split_once(" /") {
        Some((function, path)) => format!("{function} {}", short_path(path)),
        None => name.into(),
    };
    [usize::MAX, 2, 1].into_iter().map(|depth| collapse(&name, depth)).find(fits).unwrap_or_else(|| collapse(&name, 0))
}

/// Replaces the arguments of templates that are nested more than `kept` deep.
fn collapse(name: &str, kept: usize) -> String {
    let mut short = String::new();
    // For each open bracket, whether it holds arguments. The other kind is Rust's `<Type as Trait>`.
    let mut open: Vec<bool> = Vec::new();
    let mut depth = 0;
    for (at, c) in name.char_indices() {
        let before = &name[..at];
        let is_operator =
            before.ends_with("operator") || (before.ends_with(c) && before[..at - c.len_utf8()].ends_with("operator"));
        let was_shown = depth <= kept;
        if c == '<' && !is_operator {
            open.push(before.ends_with(|c: char| c.is_alphanumeric() || "_:)]".contains(c)));
            depth += usize::from(open.ends_with(&[true]));
        } else if c == '>' && !is_operator && !before.ends_with(['-', '=']) {
            depth -= usize::from(open.pop() == Some(true));
        }
        match (was_shown, depth <= kept) {
            (true, false) => short.push_str("<…"),
            (_, true) => short.push(c),
            (false, false) => {}
        }
    }
    if depth == 0 { short } else { name.into() }
}

/// Cuts the middle out of text that is too long.
pub(crate) fn elide(text: &str, room: usize) -> String {
    let length = text.chars().count();
    if length <= room {
        return text.into();
    }
    let head = room / 3;
    text.chars().take(head).chain(['…']).chain(text.chars().skip(length - (room - head).saturating_sub(1))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_collapse_from_the_inside() {
        let name = "std::map<int, std::vector<std::pair<int, long> > >::operator[]";
        assert_eq!(shorten(name, 99), name);
        assert_eq!(shorten(name, 45), "std::map<int, std::vector<…> >::operator[]");
        assert_eq!(shorten(name, 10), "std::map<…>::operator[]");
    }

    #[test]
    fn operators_and_traits_are_not_templates() {
        assert_eq!(shorten("Log<int>::operator<<", 1), "Log<…>::operator<<");
        assert_eq!(shorten("Ptr<int>::operator->", 1), "Ptr<…>::operator->");
        assert_eq!(shorten("<Vec<T> as Extend<fn() -> T>>::extend", 1), "<Vec<…> as Extend<…>>::extend");
        assert_eq!(shorten("parse /home/me/src/main.c:10", 20), "parse main.c:10");
    }

    #[test]
    fn text_stays_text() {
        assert_eq!(printable("a\x1b[2Jb\n"), r"a\u{1b}[2Jb\n");
        assert_eq!(["a.heft", "it's $x", "", "a\n'"].map(shell_word), ["a.heft", r"'it'\''s $x'", "''", r"$'a\n\x27'"]);
        assert_eq!(elide("abcdefghijkl", 7), "ab…ijkl");
    }
}
