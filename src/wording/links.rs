//! What someone who hands on a sign-in link must know about it.

use crate::pb::CreateSignInLinkResponse as Link;

/// A link as one reader of it finds it.
pub struct Invitation {
    /// The server's address, without the link's path.
    pub origin: String,
    pub url: String,
    /// Another machine can open it, so it is worth showing as a QR code.
    pub travels: bool,
    pub advice: Option<&'static str>,
}

const ONLY_HERE: &str = "Only this machine can open this link. To let phones in, start the server again with \
    `campaign-ledger serve --lan`. For a player who is far away, see “A remote player” in the manual.";
const NO_NETWORK: &str = "Only this machine can open this link, because it is on no home network. \
    Join the table's Wi-Fi, and make the link again.";
const WARNS_ONCE: &str = "The phone must be on the same network. Its browser will warn once that the connection is \
    not private, because this server made its own certificate. Tap “Advanced” or “Show details”, and go on to the site.";

fn is_on_this_machine(origin: &str) -> bool {
    match url::Url::parse(origin).ok().as_ref().and_then(url::Url::host) {
        Some(url::Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(url::Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(url::Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        None => false,
    }
}

impl Invitation {
    /// `reached_at` is where the reader themselves reached the server.
    pub fn of(link: &Link, reached_at: &str) -> Self {
        let origin = if link.public_url.is_empty() { reached_at } else { &link.public_url };
        let travels = !is_on_this_machine(origin);
        let advice = match (travels, link.home_network) {
            (false, false) => Some(ONLY_HERE),
            (false, true) => Some(NO_NETWORK),
            (true, true) => Some(WARNS_ONCE),
            (true, false) => None,
        };
        Self { origin: origin.into(), url: format!("{origin}{}", link.path), travels, advice }
    }
}
