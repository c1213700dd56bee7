//! A browser's cookies: its session, and the mark that lets it try a sign-in link again.

use axum::extract::FromRequestParts;
use http::{HeaderName, header, request::Parts};

use super::{
    headers::{host, is_https},
    reply::Failure,
    site::Console,
};

pub const SESSION: &str = "session";
pub const DEVICE: &str = "device";

pub struct Cookies {
    /// A cookie's name ends in the port, so that two servers on one machine don't sign each other out.
    ending: String,
    is_secure: bool,
    sent: String,
}

impl FromRequestParts<Console> for Cookies {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, console: &Console) -> Result<Self, Failure> {
        Ok(Self::of(request, console))
    }
}

impl Cookies {
    pub fn of(request: &Parts, console: &Console) -> Self {
        let port = host(request).rsplit_once(':').and_then(|(_, port)| port.parse::<u16>().ok());
        let sent: Vec<&str> =
            request.headers.get_all(header::COOKIE).iter().filter_map(|value| value.to_str().ok()).collect();
        let has_https_address = console.site.public_url.as_ref().is_some_and(|url| url.starts_with("https:"));
        Self {
            ending: port.map(|port| format!("-{port}")).unwrap_or_default(),
            is_secure: has_https_address || is_https(request),
            sent: sent.join(";"),
        }
    }

    fn name(&self, which: &str) -> String {
        format!("ledger-{which}{}", self.ending)
    }

    /// Empty if the browser has none.
    pub fn get(&self, which: &str) -> &str {
        let name = self.name(which);
        self.sent.split(';').find_map(|cookie| cookie.trim().strip_prefix(&name)?.strip_prefix('=')).unwrap_or_default()
    }

    pub fn set(&self, which: &str, value: &str, seconds: i64) -> [(HeaderName, String); 1] {
        let (name, secure) = (self.name(which), if self.is_secure { "; Secure" } else { "" });
        [(header::SET_COOKIE, format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"))]
    }
}
