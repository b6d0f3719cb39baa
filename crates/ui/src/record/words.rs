//! A typed command as its words. Quotes work as in a shell, but no shell runs, so nothing is expanded.

const SHELL_ONLY: &str = "|&;<>()`$";

pub fn split(text: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (_, '\0') => return Err("the command holds a zero byte".into()),
            (None, '\'' | '"') => (quote, _) = (Some(character), word.get_or_insert_default()),
            (Some(opening), _) if opening == character => quote = None,
            (None, '\\') => word.get_or_insert_default().push(characters.next().ok_or("the command ends in a \\")?),
            (Some('"'), '\\') => {
                word.get_or_insert_default().push(characters.next_if(|&next| "\"\\$`".contains(next)).unwrap_or('\\'));
            }
            (None, _) if character.is_whitespace() => words.extend(word.take()),
            (None, _) if SHELL_ONLY.contains(character) => {
                return Err(format!("heft runs no shell, so {character} has no meaning; quote it, or use sh -c '…'"));
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    match quote {
        Some(opening) => Err(format!("the command has a {opening} that is never closed")),
        None => Ok(words.into_iter().chain(word).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn quotes_group_and_nothing_expands() {
        assert_eq!(split(r#" a  'b $c' "d\"\n" e\ f'' '' *"#).unwrap(), ["a", "b $c", "d\"\\n", "e f", "", "*"]);
    }

    #[test]
    fn what_only_a_shell_can_do_is_refused() {
        assert!(split("a | b").unwrap_err().contains("no shell"));
        assert!(split("a 'b").unwrap_err().contains("never closed"));
    }
}
