"""Writes small files that are laid out as VIIRS's, Ocean Color's and the Climate Data Store's are, all in h18v04."""

import os
import sys
import zipfile

import netCDF4
import numpy as np
import pyproj

os.chdir(sys.argv[1])
ROWS, COLS = 32, 41
LON, LAT = np.meshgrid(7 + 0.05 * np.arange(COLS), 46 - 0.05 * np.arange(ROWS))


def put(file, path, dims, values, kind="f4", **attributes):
    group = file.createGroup(os.path.dirname(path) or "/")
    for dim, size in zip(dims, np.shape(values)):
        if dim not in file.dimensions:
            file.createDimension(dim, size)
    v = group.createVariable(os.path.basename(path), kind, dims)
    v.set_auto_maskandscale(False)
    v.setncatts(attributes)
    v[...] = values


def create(path):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    return netCDF4.Dataset(path, "w")


def structure(file, text):
    file.createGroup("HDFEOS INFORMATION").createVariable("StructMetadata.0", str)[0] = "\n".join(text.split() + ["END"])


with create("tile/VNP13A2.A2021185.h18v04.002.2021202000000.h5") as f:
    structure(f, """GROUP=GridStructure GROUP=GRID_1 GridName="VI" XDim=4 YDim=4 UpperLeftPointMtrs=(0,5559752.598)
        LowerRightMtrs=(1111950.52,4447802.079) Projection=HE5_GCTP_SNSOID ProjParams=(6371007.181,0,0,0,0,0,0,0) GridOrigin=HE5_HDFE_GD_UL
        GROUP=DataField OBJECT=F DataFieldName="NDVI" DimList=("YDim","XDim") END_OBJECT=F END_GROUP=DataField END_GROUP=GRID_1 END_GROUP=GridStructure""")
    put(f, "HDFEOS/GRIDS/VI/Data Fields/NDVI", ["a", "b"], 1000 + 100 * np.arange(16).reshape(4, 4), "i2", scale_factor=10000.0)

with create("eos5/VNP21.A2021185.1200.002.2021202000000.he5") as f:
    field = 'OBJECT=F {0}Name="{1}" DimList=("Along","Across") END_OBJECT=F'.format
    structure(f, f"""GROUP=SwathStructure GROUP=SWATH_1 SwathName="LSTE" GROUP=GeoField {field("GeoField", "Latitude")} {field("GeoField", "Longitude")}
        END_GROUP=GeoField GROUP=DataField {field("DataField", "LST")} END_GROUP=DataField END_GROUP=SWATH_1 END_GROUP=SwathStructure""")
    put(f, "HDFEOS/SWATHS/LSTE/Geolocation Fields/Latitude", ["a", "b"], LAT)
    put(f, "HDFEOS/SWATHS/LSTE/Geolocation Fields/Longitude", ["a", "b"], LON)
    put(f, "HDFEOS/SWATHS/LSTE/Data Fields/LST", ["c", "d"], LON)

# Three overpasses, whose band holds the hour. Local solar time is half an hour ahead of UTC here.
for clock, angle in ("0100", 20), ("1030", 50), ("1212", 30):
    dims = ["number_of_lines", "number_of_pixels"]
    with create(f"swath/VNP02MOD.A2021185.{clock}.002.2021202000000.nc") as f:
        stored = np.full(LAT.shape, 2 * int(clock[:2]))
        stored[9:12] = 65533
        put(f, "observation_data/M15", dims, stored, "u2", scale_factor=0.5, valid_max=np.uint16(65527),
            flag_values=np.uint16([65532, 65533]), flag_meanings="Missing_EV Bowtie_Deleted")
    with create(f"geo/VNP03MOD.A2021185.{clock}.002.2021202000000.nc") as f:
        put(f, "geolocation_data/latitude", dims, LAT)
        put(f, "geolocation_data/longitude", dims, LON)
        put(f, "geolocation_data/sensor_zenith", dims, np.full(LAT.shape, 100 * angle), "i2", scale_factor=0.01)

with create("ocean/A2021185123000.L2_LAC_OC.nc") as f:
    f.setncatts({"platform": "Aqua", "instrument": "MODIS", "time_coverage_start": "2021-07-04T12:30:00.000Z"})
    put(f, "geophysical_data/chlor_a", ["number_of_lines", "pixels_per_line"], LON)
    put(f, "navigation_data/cntl_pt_cols", ["pixel_control_points"], np.arange(1, COLS + 1, 8), "i4")
    for name, angles in ("latitude", LAT), ("longitude", LON):
        put(f, f"navigation_data/{name}", ["number_of_lines", "pixel_control_points"], angles[:, ::8])

# Each holds its longitude, and gives its projection by CF's parameters alone.
for code in 3035, 3034, 3413, 32632, 3395, 6933:
    crs = pyproj.CRS.from_epsg(code)
    transformer = pyproj.Transformer.from_crs(4326, crs, always_xy=True)
    x, y = (centre + 2000 * np.arange(-20, 20) for centre in transformer.transform(7.5, 45.5))
    with create(f"projected/{code}.nc") as f:
        mapping = {key: value for key, value in crs.to_cf().items() if key != "crs_wkt"}
        put(f, "crs", [], 0, "i4", **{key: value / 1000 if key.startswith("false_") else value for key, value in mapping.items()})
        put(f, "x", ["x"], x / 1000, "f8", standard_name="projection_x_coordinate", units="km")
        put(f, "y", ["y"], y / 1000, "f8", standard_name="projection_y_coordinate", units="km")
        put(f, "lon", ["y", "x"], transformer.transform(*np.meshgrid(x, y), direction="INVERSE")[0], grid_mapping="crs")

with zipfile.ZipFile("era5.nc", "w", zipfile.ZIP_DEFLATED) as archive:
    for kind, name in ("instant", "t2m"), ("accum", "tp"):
        with create(f"members/data_stream-oper_stepType-{kind}.nc") as f:
            put(f, "valid_time", ["valid_time"], np.arange(25), "i8", units="hours since 2021-07-04")
            put(f, "latitude", ["latitude"], LAT[:, 0])
            put(f, "longitude", ["longitude"], LON[0])
            put(f, name, ["valid_time", "latitude", "longitude"], np.multiply.outer(np.arange(25) % 2, np.ones(LAT.shape)), GRIB_stepType=kind)
        archive.write(f"members/data_stream-oper_stepType-{kind}.nc", f"data_stream-oper_stepType-{kind}.nc")
