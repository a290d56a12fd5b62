//! Which addresses a webhook may be sent to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use url::{Host, Url};

use crate::{Code, Problem, limits, quote};

const fn v4(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn v6(a: u16, b: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

/// The special-purpose ranges, multicast and all above it.
const SPECIAL_V4: [Ipv4Net; 14] = [
    v4(0, 0, 0, 8),
    v4(10, 0, 0, 8),
    v4(100, 64, 0, 10),
    v4(127, 0, 0, 8),
    v4(169, 254, 0, 16),
    v4(172, 16, 0, 12),
    v4(192, 0, 0, 24),
    v4(192, 0, 2, 24),
    v4(192, 88, 99, 24),
    v4(192, 168, 0, 16),
    v4(198, 18, 0, 15),
    v4(198, 51, 100, 24),
    v4(203, 0, 113, 24),
    v4(224, 0, 0, 3),
];
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
/// Protocol assignments, Teredo among them, and the two documentation ranges.
const SPECIAL_V6: [Ipv6Net; 3] = [v6(0x2001, 0, 23), v6(0x2001, 0xdb8, 32), v6(0x3fff, 0, 20)];

/// Public addresses, and the networks that the operator has allowed.
#[derive(Clone, Debug, Default)]
pub struct AddressPolicy {
    pub allowed: Vec<IpNet>,
}

/// The IPv4 address that a mapped, NAT64 or 6to4 address leads to; any other as it is.
fn unwrapped(address: IpAddr) -> IpAddr {
    let IpAddr::V6(v6) = address else { return address };
    match v6.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into(),
        _ => address,
    }
}

impl AddressPolicy {
    pub fn allows(&self, address: IpAddr) -> bool {
        let reached = unwrapped(address);
        let is_public = match reached {
            IpAddr::V4(v4) => !SPECIAL_V4.iter().any(|net| net.contains(&v4)),
            IpAddr::V6(v6) => GLOBAL_V6.contains(&v6) && !SPECIAL_V6.iter().any(|net| net.contains(&v6)),
        };
        is_public || self.allowed.iter().any(|net| net.contains(&reached))
    }

    pub fn refusal(host: &str) -> Problem {
        Code::CallbackNotAllowed.because(format!(
            "{host} is not a public address: the operator can allow it with LINKMILL_WEBHOOK_ALLOW"
        ))
    }

    /// Checks all that can be known without DNS. Names are checked when they are resolved.
    pub fn check_url(&self, text: &str) -> Result<Url, Problem> {
        let url = Url::parse(text)
            .ok()
            .filter(|url| {
                matches!(url.scheme(), "http" | "https") && url.as_str().len() <= limits::WEBHOOK_URL_BYTES
            })
            .ok_or_else(|| {
                Code::InvalidField.because(format!(
                    "the webhook URL {} must be http or https, and {} bytes at most",
                    quote(text),
                    limits::WEBHOOK_URL_BYTES
                ))
            })?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Code::UrlCredentials.because("the webhook URL holds a user name or password"));
        }
        let literal: IpAddr = match url.host() {
            Some(Host::Ipv4(address)) => address.into(),
            Some(Host::Ipv6(address)) => address.into(),
            _ => return Ok(url),
        };
        if self.allows(literal) { Ok(url) } else { Err(Self::refusal(&literal.to_string())) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(policy: &AddressPolicy, host: &str) -> bool {
        policy.check_url(&format!("http://{host}/hook")).is_ok()
    }

    #[test]
    fn no_spelling_of_a_private_address_is_allowed() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 0.0.0.0 10.1.2.3 100.64.0.1 \
            169.254.169.254 172.31.255.255 192.168.0.1 198.18.0.1 224.0.0.1 255.255.255.255 [::] [::1] \
            [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [::10.0.0.1] [::ffff:0:10.0.0.1] [64:ff9b::10.0.0.1] \
            [64:ff9b:1::1] [2002:c0a8:1::] [2001::1] [2001:db8::1] [fd00:ec2::254] [fe80::1] [ff02::1]";
        for host in hosts.split_whitespace() {
            let refusal = AddressPolicy::default().check_url(&format!("http://{host}/")).unwrap_err();
            assert!(refusal.message.contains("LINKMILL_WEBHOOK_ALLOW"), "{host}: {refusal}");
        }
    }

    #[test]
    fn public_addresses_are_allowed_in_every_spelling() {
        for host in [
            "93.184.216.34",
            "172.32.0.1",
            "[2606:4700::1]",
            "[::ffff:93.184.216.34]",
            "[64:ff9b::5db8:d822]",
        ] {
            assert!(allows(&AddressPolicy::default(), host), "{host}");
        }
    }

    #[test]
    fn an_allowed_network_opens_itself_only() {
        let policy = AddressPolicy { allowed: vec!["10.1.0.0/16".parse().unwrap()] };
        assert!(allows(&policy, "10.1.2.3") && allows(&policy, "[::ffff:10.1.2.3]"));
        assert!(!allows(&policy, "10.2.0.1") && !allows(&policy, "127.0.0.1"));
    }
}
