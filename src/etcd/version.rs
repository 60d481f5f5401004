//! The one table of what differs between etcd's releases.

pub(super) use crate::etcd::Version;

const fn v(major: u8, minor: u8, patch: u8) -> Version {
    Version::new(major, minor, patch)
}

/// Something that etcd began to do in some release.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    // Raft and membership
    CheckQuorum,
    ServesOnlyOncePublished,
    ProbesFailuresOften,
    StrictCheckByDefault,
    StrictCheckWantsConnections,
    HandsOverOnStop,
    LargeSnapshotCount,
    TickAdvanceWaitsForPeers,
    Learners,
    RemovingLastVoterPanics,
    MatchesPeerUrlsInAnyOrder,
    PreVoteByDefault,
    SmallSnapshotCountAgain,
    /// `DialContext` took the place of the dialler that set the streams' read timeout.
    StreamsLoseReadTimeout,
    RefusesMessagesForOthers,
    FailsReadsOnNewLeader,
    MembersInDatabase,
    /// Its gRPC gives Go's own timeout the status `DeadlineExceeded`, which clients retry.
    TranslatesDeadline,
    StopRacesWithListener,
    ForceRemovesLearners,
    AddWantsOnlyQuorum,
    UpdateKeepsLearner,
    // Files
    WarnsOfLoosePermissions,
    BoltChecksPages,
    SnapshotsFromWal,
    // The database
    LimitsMessages,
    CountsOnly,
    LogsFailedApplies,
    KeepsCompactionHashes,
    NamesNoCorruptMember,
    HashesCompactedRevision,
    LogsSizeAfterCompaction,
    WarnsOfRangeDelete,
    MaintenanceReworked,
    // Flags
    DropsBadVariables,
    BindsOnlyToIps,
    RefusesBadVariables,
    RefusesZeroTimings,
    RefusesShadowedVariables,
    RefusesEmptyHosts,
    V2OffByDefault,
    V2Removed,
    ChecksLogOptions,
    DropsRepeatedUrls,
    WarnsOfSinglePort,
    WarnsOfDeprecatedFlags,
    LogsRequestLimits,
    LogsFileLimits,
    MaySkipV2Check,
    KeepsSnapshotCount,
    FeatureGates,
    ExperimentalFlagsRemoved,
    // Log wording
    MembershipPackage,
    EmbedPackage,
    HttpPackage,
    NamesMessageTypes,
    LogsStreams,
    LogsFailedValidation,
    LogsLearnerStatus,
    NamesTraffic,
    NamesMissingUrls,
    NamesProber,
    ExplainsInactivity,
    NamesSlowRequests,
    RetriesReads,
    PlainRaftLogger,
    SaysWhichUrlsResolved,
    ZapByDefault,
    ZapMicroseconds,
    ZapKeepsTrailingZeros,
    NamesClientLogger,
    StartAndStopReworded,
    // TLS and DNS
    RetriesLookups,
    ComparesUrlsAsText,
    RereadsCertificates,
    ChecksPeerAddress,
    AuthorityDemandsCertificates,
    AllowsSeveralNames,
    LogsRejectedConnections,
    NamesRejectingPort,
    SaysHttpOrUnix,
    LogsListenerFailure,
    LogsGatewayFailure,
    GoWrapsVerifyErrors,
    GoNamesAlerts,
    // The Go release that the usual binaries were built with
    GoSaysConnect,
    GoQuotesUrls,
    // etcdctl
    HealthSetsExitCode,
    TablesAlignRight,
    ClientDialsLazily,
    MoveLeader,
    HealthCanBeDegraded,
    ClientReworked,
    LinearizableMemberList,
    Etcdutl,
    RestoreOnlyInEtcdutl,
    ErrorsHaveOneSpace,
    SaysWhyDialFailed,
    PrintsAdvertiseVariable,
    StatusShowsStorage,
    StatusShowsDefaultQuota,
    FieldsFormat,
    ClientDebugs,
    ClientKeepsAlive,
    ClientTidied,
    ClientRestyled,
    PromotionHasEveryFormat,
    RestoreTakesWalDir,
    RestoreBumpsRevision,
    RestoreTakesMapSize,
    ClientResolvesEndpoints,
    ClientPassesLearners,
    LearnersGiveSnapshots,
    GrpcSaysDialingColon,
    GrpcShardsEndpoints,
    PeerPortServesClients,
}

impl Change {
    /// The first release with this change, for each minor version that got it. Every minor version
    /// after the last of these has it too.
    fn since(self) -> &'static [Version] {
        use Change::*;
        match self {
            CheckQuorum
            | ServesOnlyOncePublished
            | DropsBadVariables
            | MembershipPackage
            | LogsStreams => const { &[v(3, 0, 0)] },
            ProbesFailuresOften
            | StrictCheckByDefault
            | StrictCheckWantsConnections
            | HandsOverOnStop
            | EmbedPackage
            | NamesMessageTypes => const { &[v(3, 1, 0)] },
            HttpPackage | LargeSnapshotCount | BindsOnlyToIps | TablesAlignRight
            | SaysWhyDialFailed => const { &[v(3, 2, 0)] },
            TickAdvanceWaitsForPeers => const { &[v(3, 1, 13), v(3, 2, 18), v(3, 3, 3)] },
            NamesSlowRequests => const { &[v(3, 1, 18), v(3, 2, 23), v(3, 3, 8)] },
            RefusesBadVariables
            | RefusesZeroTimings
            | NamesMissingUrls
            | MoveLeader
            | HealthCanBeDegraded
            | GoSaysConnect
            | ErrorsHaveOneSpace
            | PrintsAdvertiseVariable => const { &[v(3, 3, 0)] },
            NamesProber | ExplainsInactivity => const { &[v(3, 1, 20), v(3, 2, 25), v(3, 3, 10)] },
            WarnsOfLoosePermissions => const { &[v(3, 4, 13)] },
            BoltChecksPages => const { &[v(3, 4, 24), v(3, 5, 8)] },
            SnapshotsFromWal => const { &[v(3, 7, 0)] },
            CountsOnly => const { &[v(3, 4, 24)] },
            LimitsMessages => const { &[v(3, 2, 12)] },
            LogsFailedApplies => const { &[v(3, 3, 21), v(3, 4, 8)] },
            KeepsCompactionHashes => const { &[v(3, 5, 5)] },
            WarnsOfRangeDelete => const { &[v(3, 5, 6)] },
            NamesNoCorruptMember => const { &[v(3, 5, 7)] },
            HashesCompactedRevision => const { &[v(3, 4, 27), v(3, 5, 10)] },
            LogsSizeAfterCompaction => const { &[v(3, 4, 31), v(3, 5, 12)] },
            MaintenanceReworked => const { &[v(3, 6, 0)] },
            HealthSetsExitCode => const { &[v(3, 2, 5)] },
            FieldsFormat => const { &[v(3, 1, 0)] },
            ClientDebugs => const { &[v(3, 2, 0)] },
            ClientKeepsAlive | RestoreTakesWalDir => const { &[v(3, 3, 0)] },
            RestoreBumpsRevision => const { &[v(3, 4, 27), v(3, 5, 10)] },
            RestoreTakesMapSize => const { &[v(3, 5, 14)] },
            PromotionHasEveryFormat => const { &[v(3, 5, 20)] },
            ClientResolvesEndpoints | LearnersGiveSnapshots => const { &[v(3, 4, 28), v(3, 5, 0)] },
            ClientPassesLearners => const { &[v(3, 4, 32), v(3, 5, 14)] },
            GrpcSaysDialingColon => const { &[v(3, 4, 28), v(3, 5, 10)] },
            GrpcShardsEndpoints => const { &[v(3, 4, 42), v(3, 5, 22)] },
            PeerPortServesClients => const { &[v(3, 2, 13)] },
            ClientTidied => const { &[v(3, 6, 0)] },
            StatusShowsDefaultQuota => const { &[v(3, 6, 6)] },
            ClientRestyled => const { &[v(3, 7, 0)] },
            ClientDialsLazily => const { &[v(3, 3, 14)] },
            Learners
            | RemovingLastVoterPanics
            | RefusesShadowedVariables
            | RefusesEmptyHosts
            | V2OffByDefault
            | PlainRaftLogger
            | ClientReworked => const { &[v(3, 4, 0)] },
            MatchesPeerUrlsInAnyOrder => const { &[v(3, 4, 16)] },
            ZapMicroseconds => const { &[v(3, 4, 24), v(3, 5, 8)] },
            ZapKeepsTrailingZeros => const { &[v(3, 5, 15)] },
            NamesClientLogger => const { &[v(3, 5, 3)] },
            ChecksLogOptions => const { &[v(3, 4, 0)] },
            DropsRepeatedUrls => const { &[v(3, 4, 28), v(3, 5, 10)] },
            WarnsOfSinglePort => const { &[v(3, 4, 25), v(3, 5, 8)] },
            WarnsOfDeprecatedFlags => const { &[v(3, 5, 18)] },
            LogsRequestLimits => const { &[v(3, 4, 20), v(3, 5, 5)] },
            LogsFileLimits => const { &[v(3, 4, 22), v(3, 5, 6)] },
            MaySkipV2Check => const { &[v(3, 5, 32), v(3, 6, 13)] },
            KeepsSnapshotCount => const { &[v(3, 6, 8)] },
            FeatureGates => const { &[v(3, 6, 0)] },
            ExperimentalFlagsRemoved => const { &[v(3, 7, 0)] },
            StreamsLoseReadTimeout => const { &[v(3, 5, 0)] },
            RefusesMessagesForOthers => const { &[v(3, 4, 32), v(3, 5, 14)] },
            TranslatesDeadline => const { &[v(3, 4, 28), v(3, 5, 10)] },
            FailsReadsOnNewLeader => const { &[v(3, 3, 14)] },
            MembersInDatabase => const { &[v(3, 6, 0)] },
            StopRacesWithListener => const { &[v(3, 4, 36), v(3, 5, 18)] },
            ForceRemovesLearners => const { &[v(3, 5, 25), v(3, 6, 6)] },
            AddWantsOnlyQuorum => const { &[v(3, 5, 30), v(3, 6, 11)] },
            UpdateKeepsLearner => const { &[v(3, 5, 31), v(3, 6, 12)] },
            LogsFailedValidation => const { &[v(3, 5, 15)] },
            LogsLearnerStatus => const { &[v(3, 5, 19)] },
            NamesTraffic => const { &[v(3, 4, 25), v(3, 5, 8)] },
            RetriesLookups => const { &[v(3, 1, 0)] },
            RereadsCertificates | ChecksPeerAddress => const { &[v(3, 2, 0)] },
            LogsRejectedConnections => const { &[v(3, 3, 0)] },
            AuthorityDemandsCertificates => const { &[v(3, 4, 0)] },
            ComparesUrlsAsText => const { &[v(3, 4, 22), v(3, 5, 6)] },
            LogsGatewayFailure => const { &[v(3, 4, 25), v(3, 5, 8)] },
            GoWrapsVerifyErrors => const { &[v(3, 4, 28), v(3, 5, 10)] },
            LogsListenerFailure => const { &[v(3, 4, 30), v(3, 5, 12)] },
            GoNamesAlerts => const { &[v(3, 4, 31), v(3, 5, 13)] },
            SaysHttpOrUnix => const { &[v(3, 5, 13)] },
            NamesRejectingPort | AllowsSeveralNames => const { &[v(3, 5, 15)] },
            RetriesReads => const { &[v(3, 4, 20)] },
            GoQuotesUrls => const { &[v(3, 4, 19)] },
            SaysWhichUrlsResolved => const { &[v(3, 4, 22), v(3, 5, 6)] },
            PreVoteByDefault | ZapByDefault | LinearizableMemberList | Etcdutl => {
                const { &[v(3, 5, 0)] }
            }
            SmallSnapshotCountAgain
            | StartAndStopReworded
            | V2Removed
            | RestoreOnlyInEtcdutl
            | StatusShowsStorage => const { &[v(3, 6, 0)] },
        }
    }
}

impl Version {
    pub(crate) fn has(self, change: Change) -> bool {
        self.is_in(change.since())
    }

    /// Whether this release has a change that first appeared in the releases `firsts`.
    pub(crate) fn is_in(self, firsts: &[Version]) -> bool {
        firsts.iter().any(|first| first.line() == self.line() && *first <= self)
            || firsts.last().is_some_and(|last| last.line() < self.line())
    }

    /// Picks between what etcd says or does without a change and with it.
    pub(crate) fn pick<T>(self, change: Change, before: T, since: T) -> T {
        if self.has(change) { since } else { before }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backport_reaches_only_later_patches_of_its_line() {
        let has =
            |text: &str| text.parse::<Version>().unwrap().has(Change::TickAdvanceWaitsForPeers);
        assert!(["3.1.13", "3.2.18", "3.3.3", "3.4.0"].into_iter().all(has));
        assert!(!["3.0.17", "3.1.12", "3.2.17", "3.3.2"].into_iter().any(has));
    }

    #[test]
    fn other_lines_are_refused() {
        for text in ["2.2", "3.8", "3", "3.4.x", ""] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }
}
