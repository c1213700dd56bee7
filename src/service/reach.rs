//! Where other people reach this server.

use std::net::SocketAddr;

use crate::{home_network, pb};

pub enum Reach {
    /// The operator named it.
    At(String),
    /// The address that is listened on. Unless it names one, it is read anew for each link, since a laptop moves.
    HomeNetwork(SocketAddr),
}

impl Reach {
    pub fn url(&self) -> Option<String> {
        match self {
            Self::At(url) => Some(url.clone()),
            Self::HomeNetwork(bound) if bound.ip().is_unspecified() => {
                home_network::addresses().first().map(|address| format!("https://{address}:{}", bound.port()))
            }
            Self::HomeNetwork(bound) => Some(format!("https://{bound}")),
        }
    }

    pub fn add_to(&self, link: &mut pb::CreateSignInLinkResponse) {
        link.public_url = self.url().unwrap_or_default();
        link.home_network = matches!(self, Self::HomeNetwork(_));
    }
}
