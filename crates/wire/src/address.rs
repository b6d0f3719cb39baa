//! How a newly executed program finds the recorder.

/// The environment variable that holds an [`Address`].
pub const VARIABLE: &str = "HEFT_RECORDER";

/// The length of [`Address::token`].
pub const TOKEN_LENGTH: usize = 32;

/// `NAME,TOKEN,PATH`: two routes to the region, each of which works where the other may not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address<'a> {
    /// The name of both the region's memfd and the recorder's abstract socket. Anyone can list it.
    pub name: &'a [u8],
    /// The secret that the socket asks for. The socket serves programs that changed user or see another `/proc`.
    pub token: &'a [u8],
    /// The recorder's own descriptor under `/proc`, which serves programs in another network namespace.
    pub path: &'a [u8],
}

impl<'a> Address<'a> {
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let mut fields = text.split(|&byte| byte == b',');
        let address = Self { name: fields.next()?, token: fields.next()?, path: fields.next()? };
        (address.token.len() == TOKEN_LENGTH && fields.next().is_none()).then_some(address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needs_three_fields_and_a_whole_token() {
        let token = "a".repeat(TOKEN_LENGTH);
        let text = format!("heft-1,{token},/proc/1/fd/3");
        assert_eq!(Address::parse(text.as_bytes()).unwrap().path, b"/proc/1/fd/3");
        for bad in ["", "heft-1,short,/proc/1/fd/3", &format!("heft-1,{token}"), &format!("{text},more")] {
            assert_eq!(Address::parse(bad.as_bytes()), None, "{bad}");
        }
    }
}
