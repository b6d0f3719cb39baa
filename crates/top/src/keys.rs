//! The bytes that a terminal sends, as keys.

use anstyle_parse::{Params, Parser, Perform};

const ESCAPE: u8 = 0x1b;
const DELETE: u8 = 0x7f;
const BACKSPACE: u8 = 0x08;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    /// With the lower-case letter.
    Control(char),
    Enter,
    Escape,
    Backspace,
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    Home,
    End,
}

/// A sequence or a character may be split between two reads.
#[derive(Default)]
pub struct Keyboard {
    parser: Parser,
    typed: Typed,
}

#[derive(Default)]
struct Typed {
    keys: Vec<Key>,
    /// `ESC O` has come, which starts an arrow in the terminal's application mode.
    is_shifted: bool,
}

fn cursor_key(last: u8) -> Option<Key> {
    let keys = [
        (b'A', Key::Up),
        (b'B', Key::Down),
        (b'C', Key::Right),
        (b'D', Key::Left),
        (b'H', Key::Home),
        (b'F', Key::End),
    ];
    keys.into_iter().find_map(|(byte, key)| (byte == last).then_some(key))
}

impl Perform for Typed {
    fn print(&mut self, character: char) {
        match std::mem::take(&mut self.is_shifted) {
            true => self.keys.extend(u8::try_from(character).ok().and_then(cursor_key)),
            false => self.keys.push(Key::Char(character)),
        }
    }

    fn execute(&mut self, byte: u8) {
        self.keys.push(match byte {
            b'\r' | b'\n' => Key::Enter,
            BACKSPACE => Key::Backspace,
            _ => Key::Control(char::from(byte | b'`')),
        });
    }

    fn csi_dispatch(&mut self, parameters: &Params, _: &[u8], _: bool, last: u8) {
        self.keys.extend(match (parameters.iter().flatten().next(), last) {
            (Some(1 | 7), b'~') => Some(Key::Home),
            (Some(4 | 8), b'~') => Some(Key::End),
            (Some(5), b'~') => Some(Key::PageUp),
            (Some(6), b'~') => Some(Key::PageDown),
            _ => cursor_key(last),
        });
    }

    fn esc_dispatch(&mut self, _: &[u8], _: bool, last: u8) {
        self.is_shifted = last == b'O';
    }
}

impl Keyboard {
    pub fn keys(&mut self, bytes: &[u8]) -> Vec<Key> {
        for (place, &byte) in bytes.iter().enumerate() {
            match byte {
                // A terminal sends a sequence at once, so an ESC that starts none is the key itself.
                ESCAPE if !matches!(bytes.get(place + 1), Some(b'[' | b'O')) => self.typed.keys.push(Key::Escape),
                DELETE => self.typed.keys.push(Key::Backspace),
                _ => self.parser.advance(&mut self.typed, byte),
            }
        }
        std::mem::take(&mut self.typed.keys)
    }
}

#[cfg(test)]
mod tests {
    use super::Key::*;
    use super::*;

    #[test]
    fn sequences_are_keys_even_when_they_are_split() {
        let mut keyboard = Keyboard::default();
        assert_eq!(
            keyboard.keys(b"q\x1b[A\x1bOB\x1b[6~\x1b[1;5C\x1b[15~\x1b"),
            [Char('q'), Up, Down, PageDown, Right, Escape]
        );
        assert_eq!(keyboard.keys(b"\r\x7f\x04\x1bP\x1b["), [Enter, Backspace, Control('d'), Escape, Char('P')]);
        assert_eq!(keyboard.keys(b"5~\xc3"), [PageUp]);
        assert_eq!(keyboard.keys(b"\xa9"), [Char('é')]);
    }
}
