//! The three formats of a code object's table of lines.

/// Shows `visit` each position at which a run of bytecode starts, in order, and its line.
///
/// Instructions of no line, which the compiler has added, get that of the run before.
pub fn line_ranges(minor: u8, table: &[u8], first_line: u32, mut visit: impl FnMut(u32, u32)) {
    let (mut position, mut line) = (0_u32, first_line);
    if minor >= 11 {
        let mut bytes = table.iter().copied().peekable();
        // Only the first byte of an entry has its top bit set.
        while let Some(first) = bytes.find(|byte| byte & 0x80 != 0) {
            line = line.wrapping_add_signed(match first >> 3 & 15 {
                kind @ 10..=12 => i32::from(kind - 10),
                13 | 14 => signed_number(core::iter::from_fn(|| bytes.next_if(|byte| byte & 0x80 == 0))),
                _ => 0,
            });
            visit(position, line);
            position = position.saturating_add(2 * (u32::from(first & 7) + 1));
        }
        return;
    }
    const NO_LINE: i8 = i8::MIN;
    for &[length, change] in table.as_chunks().0 {
        // A pair has the length of a run. In 3.9 its change of line applies after that run, and in 3.10 before.
        if minor == 10 && change as i8 != NO_LINE {
            line = line.wrapping_add_signed((change as i8).into());
        }
        if length > 0 {
            visit(position, line);
        }
        position = position.saturating_add(length.into());
        if minor == 9 {
            line = line.wrapping_add_signed((change as i8).into());
        }
    }
    visit(position, line);
}

/// Six bits a byte, the lowest first. The next bit says that more follow, and the number's lowest bit is its sign.
fn signed_number(bytes: impl Iterator<Item = u8>) -> i32 {
    let mut number = 0_u32;
    for (byte, shift) in bytes.zip((0..u32::BITS).step_by(6)) {
        number |= u32::from(byte & 63) << shift;
        if byte & 64 == 0 {
            break;
        }
    }
    if number & 1 == 0 { (number >> 1) as i32 } else { -((number >> 1) as i32) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranges(minor: u8, table: &[u8]) -> Vec<(u32, u32)> {
        let mut all = Vec::new();
        line_ranges(minor, table, 10, |position, line| all.push((position, line)));
        all.dedup_by_key(|range| range.1);
        all
    }

    #[test]
    fn each_format_goes_far_forwards_and_back() {
        // Four bytes on line 11, six on line 211, and the rest on line 208.
        let expected = [(0, 11), (4, 211), (10, 208)];
        assert_eq!(ranges(9, &[0, 1, 4, 127, 0, 73, 6, 253]), expected);
        assert_eq!(ranges(10, &[4, 1, 0, 127, 4, 73, 2, 128, 2, 253]), expected);
        assert_eq!(ranges(11, &[0xd9, 4, 9, 0xf1, 0x50, 6, 0, 1, 1, 0xf8, 0xe8, 7]), expected);
    }
}
