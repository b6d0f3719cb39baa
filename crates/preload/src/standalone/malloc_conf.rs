//! The profiling options of `MALLOC_CONF`. Other options are some allocator's, and pass without a word.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options<'a> {
    pub prof: bool,
    pub active: bool,
    pub prefix: &'a [u8],
    pub lg_sample: u32,
    /// -1 is off.
    pub lg_interval: i32,
    pub gdump: bool,
    pub at_exit: bool,
    pub leak: bool,
    pub leak_error: bool,
    pub accum: bool,
    pub thread_active_init: bool,
    pub unbias: bool,
    pub sys_thread_name: bool,
}

pub fn mentions(text: &[u8], word: &[u8]) -> bool {
    text.windows(word.len()).any(|part| part == word)
}

/// As C's `strtol` with base 0 reads it, but whole.
fn integer(text: &[u8]) -> Option<i64> {
    let (sign, text) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
    let (radix, digits) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', _, ..] => (8, text),
        _ => (10, text),
    };
    let digit = |sum: i64, &byte: &u8| {
        Some(sum.saturating_mul(radix).saturating_add(char::from(byte).to_digit(radix as u32)?.into()))
    };
    digits.iter().try_fold(0, digit).filter(|_| !digits.is_empty()).map(|value| sign * value)
}

impl<'a> Options<'a> {
    pub const DEFAULT: Self = Self {
        prof: false,
        active: true,
        prefix: b"jeprof",
        lg_sample: 19,
        lg_interval: -1,
        gdump: false,
        at_exit: false,
        leak: false,
        leak_error: false,
        accum: false,
        thread_active_init: true,
        unbias: true,
        sys_thread_name: false,
    };

    /// The switch of this name.
    pub fn switch(&mut self, name: &[u8]) -> Option<&mut bool> {
        Some(match name {
            b"prof" => &mut self.prof,
            b"prof_active" => &mut self.active,
            b"prof_gdump" => &mut self.gdump,
            b"prof_final" => &mut self.at_exit,
            b"prof_leak" => &mut self.leak,
            b"prof_leak_error" => &mut self.leak_error,
            b"prof_accum" => &mut self.accum,
            b"prof_thread_active_init" => &mut self.thread_active_init,
            b"prof_unbias" => &mut self.unbias,
            b"prof_sys_thread_name" => &mut self.sys_thread_name,
            _ => return None,
        })
    }

    /// Applies `key:value,key:value`. Each mistake goes to `complain`, with the pair that it is in, if any.
    pub fn apply(&mut self, mut text: &'a [u8], mut complain: impl FnMut(&str, &[u8])) {
        while !text.is_empty() {
            let key_length = text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
            match text.get(key_length) {
                Some(b':') => {}
                Some(_) => return complain("Malformed conf string", b""),
                None => return complain("Conf string ends with key", b""),
            }
            let (pair, rest) = text.split_at(text.iter().position(|&byte| byte == b',').unwrap_or(text.len()));
            if let Err(mistake) = self.set(&pair[..key_length], &pair[key_length + 1..]) {
                complain(mistake, pair);
            }
            if rest == b"," {
                complain("Conf string ends with comma", b"");
            }
            text = rest.get(1..).unwrap_or_default();
        }
    }

    fn set(&mut self, key: &[u8], value: &'a [u8]) -> Result<(), &'static str> {
        const INVALID: &str = "Invalid conf value: ";
        match (self.switch(key), key) {
            (Some(switch), _) => {
                *switch = [&b"false"[..], b"true"].iter().position(|&word| word == value).ok_or(INVALID)? == 1
            }
            (_, b"prof_prefix") => self.prefix = value,
            (_, b"lg_prof_sample") => self.lg_sample = (integer(value).ok_or(INVALID)? as u64).min(63) as u32,
            (_, b"lg_prof_interval") => {
                let value = Some(integer(value).ok_or(INVALID)?).filter(|value| (-1..64).contains(value));
                self.lg_interval = value.ok_or("Out-of-range conf value: ")? as i32;
            }
            (_, b"prof_log" | b"prof_stats") if value == b"true" => return Err("Not supported by heft: "),
            _ => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> (Options<'_>, Vec<String>) {
        let (mut options, mut complaints) = (Options::DEFAULT, Vec::new());
        options.apply(text.as_bytes(), |mistake, pair| {
            complaints.push(format!("{mistake}{}", String::from_utf8_lossy(pair)))
        });
        (options, complaints)
    }

    #[test]
    fn later_values_win_and_other_options_pass() {
        let parsed = parse("prof:false,narenas:2,prof:true,prof_prefix:a:b/c,lg_prof_sample:999,lg_prof_interval:0x1e");
        assert_eq!(
            parsed,
            (Options { prof: true, prefix: b"a:b/c", lg_sample: 63, lg_interval: 30, ..Options::DEFAULT }, vec![])
        );
    }

    #[test]
    fn a_mistake_is_named_and_the_rest_applies() {
        for (text, complaint) in [
            ("prof_accum:yes,prof:true", "Invalid conf value: prof_accum:yes"),
            ("lg_prof_sample:1M,prof:true", "Invalid conf value: lg_prof_sample:1M"),
            ("lg_prof_interval:64,prof:true", "Out-of-range conf value: lg_prof_interval:64"),
            ("prof:true,prof_final", "Conf string ends with key"),
            ("prof:true,", "Conf string ends with comma"),
            ("prof:true, prof_final:true", "Malformed conf string"),
        ] {
            assert_eq!(parse(text), (Options { prof: true, ..Options::DEFAULT }, vec![complaint.into()]));
        }
    }
}
