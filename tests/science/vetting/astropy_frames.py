"""Writes astropy_frames.txt, which frames_test.cc compares with. It needs no network.

pip install astropy && python tests/science/vetting/astropy_frames.py
"""

import random
from pathlib import Path

import astropy
from astropy import units
from astropy.coordinates import EarthLocation, SkyCoord
from astropy.time import Time
from astropy.utils import iers

# ITRF positions in metres, from observatories.json of PINT 1.1.8. The test knows these sites only
# by name, so it checks our table of them too.
NAMED_SITES = {
    "Arecibo": (2390487.08, -5564731.357, 1994720.633),
    "ATA": (-2524263.18, -4123529.78, 4147966.36),
    "ATCA": (-4752329.7, 2790505.934, -3200483.747),
    "CHIME": (-2059166.313, -3621302.972, 4814304.113),
    "Effelsberg": (4033947.146, 486990.898, 4900431.067),
    "FAST": (-1668557.0, 5506838.0, 2744934.0),
    "GBT": (882589.289, -4924872.368, 3943729.418),
    "GMRT": (1657059.36, 5797913.14, 2073026.71),
    "Hartebeesthoek": (5085442.78, 2668263.483, -2768697.034),
    "Hobart": (-3950077.96, 2522377.31, -4311667.52),
    "Jodrell-Bank": (3822625.769, -154105.255, 5086486.256),
    "KAT-7": (5109943.105, 2003650.7359, -3239908.3195),
    "LOFAR-core": (3826577.462, 461022.624, 5064892.526),
    "MeerKAT": (5109360.133, 2006852.586, -3238948.127),
    "MWA": (-2559454.08, 5095372.14, -2849057.18),
    "Nancay": (4324165.81, 165927.11, 4670132.83),
    "Ooty": (1442712.95, 6087044.73, 1251052.35),
    "Parkes": (-4554231.5, 2816759.1, -3454036.3),
    "SRT": (4865182.766, 791922.689, 4035137.174),
    "VLA": (-1601192.0, -5041981.4, 3554871.4),
    "WSRT": (3828445.659, 445223.6, 5064921.5677),
}
OTHER_SITES = [(-90, 0, 2835), (0, 180, 0), (-23.0229, 292.2448, 5050)]
CASES_FOR_A_SITE = 3


def line_for(name: str, site: EarthLocation, dice: random.Random) -> str:
    unix_s = round(dice.uniform(Time("1990-01-01").unix, Time("2025-01-01").unix), 1)
    hours, degrees = round(dice.uniform(0, 24), 4), round(dice.uniform(-90, 90), 4)
    source = SkyCoord(hours * units.hourangle, degrees * units.deg)
    times = Time([unix_s - 5, unix_s, unix_s + 5], format="unix")
    speeds = source.radial_velocity_correction("barycentric", obstime=times, location=site)
    before, now, after = speeds.to_value(units.m / units.s)
    return f"{name} {unix_s} {hours} {degrees} {now:.4f} {(after - before) / 10:.8f}\n"


def main() -> None:
    iers.conf.auto_download = False
    iers.conf.auto_max_age = None
    sites = {name: EarthLocation.from_geocentric(*xyz, "m") for name, xyz in NAMED_SITES.items()}
    for north, east, height in OTHER_SITES:
        sites[f"{north},{east},{height}"] = EarthLocation.from_geodetic(east, north, height)
    dice = random.Random(1)
    lines = [
        line_for(name, site, dice) for name, site in sites.items() for _ in range(CASES_FOR_A_SITE)
    ]
    heading = f"site unix_s ra_hours dec_degrees m_per_s m_per_s2 (astropy {astropy.__version__})\n"
    Path(__file__).with_suffix(".txt").write_text(heading + "".join(lines))


if __name__ == "__main__":
    main()
