"""Files as MATLAB, Octave and others write them. Object arrays are cells, and dicts structs."""

import h5py
import hdf5storage
import numpy as np
import openpyxl
from scipy.io import savemat


def cell(items, shape=None):
    array = np.empty(len(items), object)
    for place, item in enumerate(items):
        array[place] = item
    return array.reshape(shape or (1, -1))


def as_matlab_saves(value):
    """With at least two axes, and none of length 1 after those."""
    if isinstance(value, dict):
        return {name: as_matlab_saves(each) for name, each in value.items()}
    array = np.asarray(value)
    if array.dtype.kind == "U":
        return value
    if array.dtype == object:
        return cell([as_matlab_saves(item) for item in array.flat], array.shape)
    while array.ndim > 2 and array.shape[-1] == 1:
        array = array[..., 0]
    return np.atleast_2d(array)


def write_v7(path, variables):
    savemat(path, as_matlab_saves(variables), do_compression=True)


def write_v73(path, variables):
    path.unlink(missing_ok=True)
    hdf5storage.savemat(str(path), as_matlab_saves(variables), store_python_metadata=False)


def octave_block(name, value):
    opening = f"# name: {name}\n# type: "
    if isinstance(value, dict):
        members = "".join(octave_block(*each) for each in value.items())
        return f"{opening}scalar struct\n# ndims: 2\n 1 1\n# length: {len(value)}\n{members}\n\n"
    if isinstance(value, str):
        return f"{opening}sq_string\n# elements: 1\n# length: {len(value)}\n{value}\n\n\n"
    if value.ndim == 2:
        shape = f"# rows: {value.shape[0]}\n# columns: {value.shape[1]}\n"
    else:
        shape = f"# ndims: {value.ndim}\n {' '.join(map(str, value.shape))}\n"
    if value.dtype == object:
        items = "".join(octave_block("<cell-element>", item) for item in value.ravel("F"))
        return f"{opening}cell\n{shape}{items}\n\n"
    numbers = value.ravel("C" if value.ndim == 2 else "F").tolist()
    if value.dtype.kind == "c":
        words = " ".join(f"({each.real},{each.imag})" for each in numbers)
        return f"{opening}complex matrix\n{shape} {words}\n\n\n"
    return f"{opening}matrix\n{shape} {' '.join(map(str, numbers))}\n\n\n"


def write_octave(path, variables):
    blocks = "".join(octave_block(*each) for each in as_matlab_saves(variables).items())
    path.write_text(f"# Created by Octave 10.3.0\n{blocks}")


def write_npz(path, variables):
    np.savez(path, **variables)


def write_hdf5(path, variables):
    with h5py.File(path, "w") as file:
        file.update(variables)


MATLAB = {"v7.mat": write_v7, "v73.mat": write_v73, "octave.mat": write_octave}
ALL = MATLAB | {"a.npz": write_npz, "a.h5": write_hdf5}


def write(folder, name, **variables):
    ALL[name](folder / name, variables)
    return folder / name


def write_book(path, sheets):
    """A workbook from the rows of each sheet."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path
