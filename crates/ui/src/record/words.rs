//! A typed command as its words. Quotes work as in a shell, but no shell runs, so nothing is expanded.

/// Unquoted, these would have a shell do something that heft does not.
const SHELL_ONLY: &str = "|&;<>()`$";

/// Whether what follows `start` is outside quotes and not escaped. shlex refuses text that ends inside either.
fn ends_unquoted(start: &str) -> bool {
    shlex::split(start).is_some()
}

pub fn split(text: &str) -> Result<Vec<String>, String> {
    let mut line = String::new();
    for character in text.chars() {
        match character {
            '\0' => return Err("the command holds a zero byte".into()),
            _ if SHELL_ONLY.contains(character) && ends_unquoted(&line) => {
                return Err(format!("heft runs no shell, so {character} has no meaning; quote it, or use sh -c '…'"));
            }
            // shlex would drop the rest of the line as a comment.
            '#' if ends_unquoted(&line) => line.push_str(r"\#"),
            // A command that is copied from a web page may have no-break spaces.
            _ if character != ' ' && character.is_whitespace() && ends_unquoted(&line) => line.push(' '),
            _ => line.push(character),
        }
    }
    shlex::split(&line).ok_or(r"the command has a quote that is never closed, or ends in a \".into())
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn quotes_group_and_nothing_expands() {
        assert_eq!(split(r#" a  'b $c' "d\"\n" e\ f'' '' *"#).unwrap(), ["a", "b $c", "d\"\\n", "e f", "", "*"]);
        assert_eq!(split("a\u{a0}#b '#c' \\; \"(\"").unwrap(), ["a", "#b", "#c", ";", "("]);
    }

    #[test]
    fn what_only_a_shell_can_do_is_refused() {
        assert!(split("a | b").unwrap_err().contains("no shell"));
        assert!(split("a 'b").unwrap_err().contains("never closed"));
    }
}
