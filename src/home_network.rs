//! This machine's address on the network that it shares with the table.

use std::net::{IpAddr, Ipv4Addr};

/// How the names of interfaces start that lead to containers, virtual machines and VPNs.
const VIRTUAL: [&str; 12] =
    ["docker", "br-", "bridge", "veth", "virbr", "vmnet", "vboxnet", "lxc", "lxd", "podman", "cni", "zt"];

/// Whether an address is on this machine, or in a range that the internet does not route.
pub fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => address.is_private() || address.is_loopback() || address.is_link_local(),
        IpAddr::V6(address) => address.is_unique_local() || address.is_loopback() || address.is_unicast_link_local(),
    }
}

/// The private addresses that this machine has now, with the one that phones most likely reach first.
pub fn addresses() -> Vec<Ipv4Addr> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    let candidates = interfaces.iter().filter(|interface| interface.is_oper_up()).filter_map(|interface| {
        let IpAddr::V4(address) = interface.ip() else { return None };
        Some((interface.name.as_str(), interface.is_p2p(), address))
    });
    likeliest_first(candidates)
}

/// Each is an interface's name, whether it is a tunnel, and its address.
fn likeliest_first<'a>(candidates: impl Iterator<Item = (&'a str, bool, Ipv4Addr)>) -> Vec<Ipv4Addr> {
    let mut private: Vec<_> = candidates.filter(|(.., address)| address.is_private()).collect();
    private.sort_by_key(|(name, is_tunnel, address)| {
        let is_virtual = *is_tunnel || VIRTUAL.iter().any(|start| name.to_lowercase().starts_with(start));
        // Home routers mostly hand out 192.168, and Docker takes 172.
        (is_virtual, address.octets()[0] != 192, *address)
    });
    private.into_iter().map(|(.., address)| address).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wifi_comes_before_containers_and_tunnels_and_a_public_address_is_never_given() {
        let interfaces = [
            ("lo", false, [127, 0, 0, 1]),
            ("virbr0", false, [192, 168, 122, 1]),
            ("tun0", true, [10, 8, 0, 2]),
            ("eth0", false, [203, 0, 113, 5]),
            ("wlan0", false, [172, 20, 10, 2]),
        ];
        let found = likeliest_first(interfaces.into_iter().map(|(name, is_tunnel, ip)| (name, is_tunnel, ip.into())));
        assert_eq!(found, [[172, 20, 10, 2], [192, 168, 122, 1], [10, 8, 0, 2]].map(Ipv4Addr::from));
    }
}
