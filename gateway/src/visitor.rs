//! Who is asking, as far as a request can be believed.

use std::net::{IpAddr, SocketAddr};

use http::HeaderMap;
use http::header::HOST;
use ipnet::IpNet;
use linkmill_model::clicks::Country;
use maxminddb::PathElement;

use crate::settings::GatewaySettings;

/// The other end of a connection.
#[derive(Clone, Copy)]
pub struct Peer {
    pub address: IpAddr,
    pub is_trusted_proxy: bool,
    /// Tells connections apart.
    pub number: usize,
}

/// What a country can be worked out from.
#[derive(Clone, Copy)]
pub enum CountrySource {
    Known(Option<Country>),
    Address(IpAddr),
}

pub fn host_in(headers: &HeaderMap) -> Option<&str> {
    headers.get(HOST)?.to_str().ok()
}

pub fn is_trusted(proxies: &[IpNet], address: IpAddr) -> bool {
    proxies.iter().any(|net| net.contains(&address))
}

/// The last address in the chain that a trusted proxy vouches for. All before it could be made up.
pub fn client_address(proxies: &[IpNet], peer: Peer, headers: &HeaderMap) -> IpAddr {
    let mut client = peer.address;
    if peer.is_trusted_proxy {
        for address in forwarded_for(headers) {
            client = address;
            if !is_trusted(proxies, address) {
                break;
            }
        }
    }
    client
}

/// Whom the client says it is a proxy for. Nothing vouches for that.
pub fn claimed_address(proxies: &[IpNet], peer: Peer, headers: &HeaderMap) -> Option<IpAddr> {
    let chain = [peer.address].into_iter().chain(forwarded_for(headers));
    chain.skip_while(|address| is_trusted(proxies, *address)).nth(1)
}

/// The nearest first.
fn forwarded_for(headers: &HeaderMap) -> impl Iterator<Item = IpAddr> {
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b',')).map_while(parse_hop)
}

fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    let address = hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|socket| socket.ip()));
    address.ok().map(|address: IpAddr| address.to_canonical())
}

/// The bytes that stand for one client: an IPv4 address, or an IPv6 network of 64 bits.
pub fn network_of(address: IpAddr) -> Vec<u8> {
    match address {
        IpAddr::V4(v4) => v4.octets().to_vec(),
        IpAddr::V6(v6) => v6.octets()[..8].to_vec(),
    }
}

/// `None` for loopback and private addresses, which are usually a proxy that stands for everyone.
pub fn limited_network_of(address: IpAddr) -> Option<Vec<u8>> {
    let is_inner = match address {
        IpAddr::V4(v4) => v4.is_loopback() || v4.is_private() || v4.is_link_local(),
        IpAddr::V6(v6) => v6.is_loopback() || v6.is_unique_local() || v6.is_unicast_link_local(),
    };
    (!is_inner).then(|| network_of(address))
}

impl GatewaySettings {
    pub(crate) fn country_source(&self, peer: Peer, headers: &HeaderMap) -> CountrySource {
        let header =
            self.country_header.as_ref().filter(|_| peer.is_trusted_proxy).and_then(|name| headers.get(name));
        let named = header.and_then(|value| Country::parse(value.as_bytes()));
        // CDNs send XX and ZZ when they do not know.
        match named.filter(|country| !matches!(country.as_str(), "XX" | "ZZ")) {
            None if self.geoip.is_some() => {
                CountrySource::Address(client_address(&self.trusted_proxies, peer, headers))
            }
            country => CountrySource::Known(country),
        }
    }

    pub(crate) fn country(&self, country_source: CountrySource) -> Option<Country> {
        match country_source {
            CountrySource::Known(country) => country,
            CountrySource::Address(address) => {
                let path = [PathElement::Key("country"), PathElement::Key("iso_code")];
                let code: &str = self.geoip.as_ref()?.lookup(address).ok()?.decode_path(&path).ok()??;
                Country::parse(code.as_bytes())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(peer: &str, lines: &[&'static str]) -> String {
        let proxies = ["10.0.0.0/8".parse().unwrap()];
        let address = peer.parse().unwrap();
        let name = || http::HeaderName::from_static("x-forwarded-for");
        let headers = lines.iter().map(|line| (name(), http::HeaderValue::from_static(line))).collect();
        client_address(
            &proxies,
            Peer { address, is_trusted_proxy: is_trusted(&proxies, address), number: 0 },
            &headers,
        )
        .to_string()
    }

    #[test]
    fn only_what_trusted_proxies_added_is_believed() {
        assert_eq!(client("203.0.113.9", &["198.51.100.1"]), "203.0.113.9");
        assert_eq!(client("10.0.0.1", &["1.1.1.1, 198.51.100.1:443", "10.0.0.2"]), "198.51.100.1");
        assert_eq!(client("10.0.0.1", &["::ffff:198.51.100.1"]), "198.51.100.1");
        assert_eq!(client("10.0.0.1", &["1.1.1.1, unknown"]), "10.0.0.1");
    }

    #[test]
    fn ipv6_clients_count_by_their_network() {
        let network = |address: &str| limited_network_of(address.parse().unwrap());
        assert_eq!(network("2001:db8:0:1::1"), network("2001:db8:0:1:ffff::2"));
        assert_ne!(network("2001:db8:0:1::1"), network("2001:db8:0:2::1"));
        assert_eq!([network("::1"), network("192.168.0.1"), network("fd00::1")], [None, None, None]);
    }
}
