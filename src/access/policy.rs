//! What each method needs of its caller. A method that is not listed here can't be called.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Any valid token. The call opens no campaign.
    AnyToken,
    /// The GM of any campaign. The call opens none.
    AnyGm,
    /// Any token of the campaign.
    Table,
    /// A player's or the GM's token of the campaign.
    Actor,
    Gm,
    /// The admin. The call opens the campaign.
    AdminOfCampaign,
    /// The admin. The call opens none.
    Admin,
}

pub const METRICS: &str = "Metrics/Get";

/// `method` is `Service/Method`, without the package.
pub fn of(method: &str) -> Option<Need> {
    Some(match method {
        "LedgerService/Execute" => Need::Actor,
        "LedgerService/ListCampaigns"
        | "LedgerService/GetRuleTables"
        | "AccessService/WhoAmI"
        | "AccessService/CreateSignInLink" => Need::AnyToken,
        "ExchangeService/GetBackupStatus" => Need::AnyGm,
        "LedgerService/GetState"
        | "LedgerService/ListEvents"
        | "LedgerService/WatchEvents"
        | "LedgerService/Search"
        | "LedgerService/ResolveName"
        | "LedgerService/GetOptions"
        | "LedgerService/ListTasks"
        | "LedgerService/ListInquiries"
        | "LedgerService/ListDisputes"
        | "AuditService/ListRolls"
        | "AuditService/ExplainEvent"
        | "AuditService/ExplainRelationship"
        | "AuditService/DiffStates"
        | "AuditService/GetLuck"
        | "AuditService/VerifyCampaign"
        | "AuditService/GetCheckpoint"
        | "AuditService/CheckCheckpoint"
        | "AuditService/ProveInclusion"
        | "AuditService/ProveConsistency"
        | "ExchangeService/ExportArchive"
        | "ExchangeService/ExportRolls"
        | "ExchangeService/GetChronicle" => Need::Table,
        "AccessService/CreateToken"
        | "AccessService/RevokeToken"
        | "AccessService/ListTokens"
        | "AccessService/InviteParty"
        | "AuditService/GetOdds"
        | "AuditService/GetForecast"
        | "AuditService/GetLastCommand"
        | "AuditService/PreviewAmendment"
        | "ExchangeService/ImportRoster"
        | "ExchangeService/ExportRoster"
        | "ExchangeService/ImportSheet" => Need::Gm,
        "LedgerService/CopyCampaign" | "LedgerService/DeleteCampaign" => Need::AdminOfCampaign,
        "LedgerService/CreateCampaign" | "ExchangeService/ImportArchive" | "ExchangeService/BackUp" | METRICS => {
            Need::Admin
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_method_of_every_service_has_a_stated_policy() {
        let services: Vec<_> = crate::pb::POOL.services().collect();
        assert_eq!(services.len(), 4);
        for service in services {
            for method in service.methods() {
                let name = format!("{}/{}", service.name(), method.name());
                let need = of(&name).unwrap_or_else(|| panic!("{name} has no policy"));
                let has_campaign = method.input().get_field_by_name("campaign").is_some();
                assert!(
                    has_campaign || matches!(need, Need::AnyToken | Need::AnyGm | Need::Admin),
                    "{name} names no campaign"
                );
            }
        }
        assert_eq!(of("LedgerService/DropCampaign"), None);
    }
}
