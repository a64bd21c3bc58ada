//! IP addresses and CIDRs. They are stricter than the API's older fields: no leading zeros, no IPv4 within IPv6.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;

use super::{Function, function};
use crate::admission::cel::datum::Datum::{self, Bool, Cidr, Int, Ip, Str};
use crate::admission::cel::datum::{NO_OVERLOAD, Outcome, Stop};

const TEST: &str = "IP.() bool";

pub const FUNCTIONS: &[Function] = &[
    function("ip", "(string) IP; CIDR.() IP", ip),
    function("isIP", "(string) bool", |all| {
        Ok(Bool(parse_ip(text(all)?).is_some()))
    }),
    function("ip.isCanonical", "(string) bool", is_canonical),
    function("family", "IP.() int", |all| {
        Ok(Int(if address(all)?.is_ipv4() { 4 } else { 6 }))
    }),
    function("isUnspecified", TEST, |all| {
        Ok(Bool(address(all)?.is_unspecified()))
    }),
    function("isLoopback", TEST, |all| {
        Ok(Bool(address(all)?.is_loopback()))
    }),
    function("isLinkLocalMulticast", TEST, |all| {
        Ok(Bool(is_link_local_multicast(address(all)?)))
    }),
    function("isLinkLocalUnicast", TEST, |all| {
        Ok(Bool(is_link_local_unicast(address(all)?)))
    }),
    function("isGlobalUnicast", TEST, |all| {
        Ok(Bool(is_global_unicast(address(all)?)))
    }),
    function("cidr", "(string) CIDR", |all| {
        parse_cidr(text(all)?).map(Cidr).ok_or(NO_CIDR)
    }),
    function("isCIDR", "(string) bool", |all| {
        Ok(Bool(parse_cidr(text(all)?).is_some()))
    }),
    function(
        "containsIP",
        "CIDR.(string) bool; CIDR.(IP) bool",
        contains_ip,
    ),
    function(
        "containsCIDR",
        "CIDR.(string) bool; CIDR.(CIDR) bool",
        contains_cidr,
    ),
    function("prefixLength", "CIDR.() int", |all| {
        Ok(Int(network(all)?.prefix_len().into()))
    }),
    function("masked", "CIDR.() CIDR", |all| {
        Ok(Cidr(network(all)?.trunc()))
    }),
];

const NO_IP: Stop = Stop::Error("a string is not an IP address");
const NO_CIDR: Stop = Stop::Error("a string is not a CIDR");

fn parse_ip(text: &str) -> Option<IpAddr> {
    let address: IpAddr = text.parse().ok()?;
    (address.to_canonical() == address).then_some(address)
}

fn parse_cidr(text: &str) -> Option<IpNet> {
    let (address, length) = text.split_once('/')?;
    if length != "0" && length.starts_with(['0', '+']) {
        return None;
    }
    IpNet::new(parse_ip(address)?, length.parse().ok()?).ok()
}

fn text<'d>(arguments: &'d [Datum]) -> Result<&'d str, Stop<'static>> {
    match arguments {
        [Str(text)] => Ok(text),
        _ => Err(NO_OVERLOAD),
    }
}

fn address(arguments: &[Datum]) -> Result<IpAddr, Stop<'static>> {
    match arguments {
        [Ip(address)] => Ok(*address),
        _ => Err(NO_OVERLOAD),
    }
}

fn network(arguments: &[Datum]) -> Result<IpNet, Stop<'static>> {
    match arguments {
        [Cidr(network), ..] => Ok(*network),
        _ => Err(NO_OVERLOAD),
    }
}

fn ip<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Cidr(network)] => Ok(Ip(network.addr())),
        _ => parse_ip(text(arguments)?).map(Ip).ok_or(NO_IP),
    }
}

fn is_canonical<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let text = text(arguments)?;
    Ok(Bool(parse_ip(text).ok_or(NO_IP)?.to_string() == text))
}

fn is_link_local_multicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.octets().starts_with(&[224, 0, 0]),
        IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
    }
}

fn is_link_local_unicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn is_global_unicast(address: IpAddr) -> bool {
    let is_special = address.is_unspecified() || address.is_loopback() || address.is_multicast();
    !is_special && address != Ipv4Addr::BROADCAST && !is_link_local_unicast(address)
}

fn contains_ip<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let inner = match &arguments[1] {
        Str(text) => parse_ip(text).ok_or(NO_IP)?,
        _ => address(&arguments[1..])?,
    };
    Ok(Bool(network(arguments)?.contains(&inner)))
}

fn contains_cidr<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let inner = match &arguments[1] {
        Str(text) => parse_cidr(text).ok_or(NO_CIDR)?,
        _ => network(&arguments[1..])?,
    };
    Ok(Bool(network(arguments)?.contains(&inner)))
}
