"""A RIS problem from a Sionna RT scene. Needs `pip install sionna-rt`, and LLVM 19 on a CPU."""

import functools

import drjit as dr
import mitsuba as mi
import numpy as np
from sionna import rt

import bitjoule as bj


def front_only(theta, phi):
    """A field pattern: 1 on the side that an array faces, and 0 behind it."""
    return mi.Complex2f(dr.select(dr.cos(phi) > 0, 1.0, 0.0), 0)


rt.register_antenna_pattern(
    "front", lambda **options: rt.PolarizedAntennaPattern(v_pattern=front_only, **options)
)


def panel(rows, columns, pattern="iso"):
    return rt.PlanarArray(num_rows=rows, num_cols=columns, pattern=pattern, polarization="V")


def trace(
    scene, source, source_array, ends, end_array, source_facing=0.0, ends_facing=0.0, offsets=(0.0,)
):
    """The channel (carriers, ends, their antennas, source's antennas).

    The carriers lie `offsets` hertz from the scene's frequency.
    """
    scene.tx_array, scene.rx_array = source_array, end_array
    devices = [rt.Transmitter("source", position=source, orientation=[source_facing, 0, 0])]
    for i, end in enumerate(ends):
        devices.append(rt.Receiver(f"end{i}", position=end, orientation=[ends_facing, 0, 0]))
    for device in devices:
        scene.add(device)
    paths = rt.PathSolver()(scene, max_depth=3, synthetic_array=True)
    # Normalised delays would drop each link's phase, which the surface must match to the others.
    response = paths.cfr(frequencies=list(offsets), normalize_delays=False, out_type="numpy")
    for device in devices:
        scene.remove(device.name)
    by_antenna = response.reshape(len(ends), end_array.num_ant, source_array.num_ant, len(offsets))
    return np.moveaxis(by_antenna, -1, 0)


def facing_all(surface, others):
    """The azimuth at which an upright surface has all `others` furthest in front of it."""
    offsets = np.subtract(others, surface)
    azimuths = np.sort(np.arctan2(offsets[:, 1], offsets[:, 0]))
    gaps = np.diff(azimuths, append=azimuths[0] + 2 * np.pi)
    if gaps.max() <= np.pi:
        raise bj.InputError(
            "The station and the users surround the surface, which reflects to one side only. "
            "Move it until they are all in front of it."
        )
    return float(azimuths[gaps.argmax()] + gaps.max() / 2 - np.pi)  # its back to the widest gap


def ris_problem(
    scene,
    station,
    surface,
    users,
    antennas=(1, 8),
    elements=(8, 8),
    user_antennas=None,
    offsets=None,
    **fields,
):
    """Positions are in metres, and arrays are (rows, columns). `offsets` lists carriers, in hertz
    from the scene's frequency.

    The surface turns to face the station and the users. Each of its elements re-radiates like an
    isotropic antenna in front, and not at all behind.
    """
    facing = facing_all(surface, [station, *users])
    station_array, user_array = panel(*antennas), panel(*user_antennas or (1, 1))
    surface_array = panel(*elements, pattern="front")
    carriers = [0.0] if offsets is None else [float(each) for each in offsets]
    link = functools.partial(trace, scene, offsets=carriers)
    links = {
        "bs_ris": link(station, station_array, [surface], surface_array, ends_facing=facing)[:, 0],
        "ris_user": link(surface, surface_array, users, user_array, source_facing=facing),
        "direct": link(station, station_array, users, user_array),
    }
    if user_antennas is None:
        links |= {name: links[name][:, :, 0] for name in ("ris_user", "direct")}
    else:
        fields["user_antennas"] = user_array.num_ant
    if offsets is None:
        links = {name: array[0] for name, array in links.items()}
    else:
        fields["carriers"] = len(carriers)
    return bj.ris.Problem(**links, **fields)


if __name__ == "__main__":
    city = rt.load_scene(rt.scene.munich)
    city.frequency = 3.5e9
    places = [[45 + 5 * i, 90, 1.5] for i in range(3)]
    problem = ris_problem(city, [8.5, 21, 27], [50, 105, 10], places, power="40dBm", noise="-94dBm")
    print(bj.ris.compare(problem, ["dual", "random-phases", "no-ris"]))
