builtin.module attributes {tilehist.target = "sve2"} {
  func.func @best(%src: memref<?xi8>, %result0: memref<?xi8>, %result1: memref<?xi64>, %scratch: memref<?xi8>) attributes {tilehist.signature = {arguments = ["src: ui8[1, 6]"], results = ["result0: ui8[1, 2]", "result1: si64[1, 2]"], scratch = ["4 * (1 * 256 / 1 + 0)", "8 * (1 * 1 / 1 + 0)", "8 * (1 * 1 / 1 + 0)"]}} {
    %c0 = arith.constant 0 : index
    %c256 = arith.constant 256 : index
    %c1024 = arith.constant 1024 : index
    %c1 = arith.constant 1 : index
    %c1088 = arith.constant 1088 : index
    %0 = memref.view %scratch[%c0][%c256] : memref<?xi8> to memref<?xi32>
    func.call @histogram(%src, %0) : (memref<?xi8>, memref<?xi32>) -> ()
    %1 = memref.view %scratch[%c1024][%c1] : memref<?xi8> to memref<?xi64>
    %2 = memref.view %scratch[%c1088][%c1] : memref<?xi8> to memref<?xi64>
    func.call @find_bin(%0, %1, %2) : (memref<?xi32>, memref<?xi64>, memref<?xi64>) -> ()
    func.call @collect(%src, %1, %2, %result0, %result1) : (memref<?xi8>, memref<?xi64>, memref<?xi64>, memref<?xi8>, memref<?xi64>) -> ()
    func.return
  }
  func.func private @count_bytes(%src: memref<?xi8>, %0: index, %1: index, %counters: memref<4352xi16>) -> index attributes {no_inline} {
    %c16 = arith.constant 16 : index
    %c15 = arith.constant 15 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c15_i8 = arith.constant 15 : i8
    %2 = vector.broadcast %c15_i8 : i8 to vector<[16]xi8>
    %c1_i8 = arith.constant 1 : i8
    %3 = vector.broadcast %c1_i8 : i8 to vector<[16]xi8>
    %c3_i8 = arith.constant 3 : i8
    %4 = vector.broadcast %c3_i8 : i8 to vector<[16]xi8>
    %c0_i8 = arith.constant 0 : i8
    %5 = vector.broadcast %c0_i8 : i8 to vector<[16]xi8>
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4_i8 = arith.constant 4 : i8
    %6 = vector.broadcast %c4_i8 : i8 to vector<[16]xi8>
    %c16_i8 = arith.constant 16 : i8
    %7 = vector.broadcast %c16_i8 : i8 to vector<[16]xi8>
    %c14_i32 = arith.constant 14 : i32
    %c65535_i32 = arith.constant 65535 : i32
    %c0_i32 = arith.constant 0 : i32
    %c65536_i32 = arith.constant 65536 : i32
    %c1_i32 = arith.constant 1 : i32
    %c8 = arith.constant 8 : index
    %c5 = arith.constant 5 : index
    %c6 = arith.constant 6 : index
    %c7 = arith.constant 7 : index
    %c9 = arith.constant 9 : index
    %c10 = arith.constant 10 : index
    %c11 = arith.constant 11 : index
    %c12 = arith.constant 12 : index
    %c13 = arith.constant 13 : index
    %c14 = arith.constant 14 : index
    %8 = vec.vscale
    %vector_bytes = arith.muli %8, %c16 : index
    %9 = arith.muli %vector_bytes, %c15 : index
    %10 = arith.muli %vector_bytes, %c3 : index
    %11 = vec.vscale
    %vector_bytes_1 = arith.muli %11, %c16 : index
    %12 = arith.muli %vector_bytes_1, %c4 : index
    %13 = arith.minui %1, %12 : index
    %14 = vec.vscale
    %vector_bytes_2 = arith.muli %14, %c16 : index
    %15 = vec.step : vector<[16]xi8>
    %16 = arith.andi %15, %2 : vector<[16]xi8>
    %17 = arith.shrui %16, %3 : vector<[16]xi8>
    %18 = arith.andi %16, %3 : vector<[16]xi8>
    %19 = arith.shli %18, %4 : vector<[16]xi8>
    %20 = arith.ori %17, %19 : vector<[16]xi8>
    %21 = arith.shrui %16, %3 : vector<[16]xi8>
    %22 = arith.shli %3, %21 : vector<[16]xi8>
    %23 = arith.muli %vector_bytes_2, %c4 : index
    %24 = arith.subi %13, %23 : index
    %25 = arith.addi %24, %c1 : index
    %26, %done = scf.for %at = %c0 to %25 step %23 iter_args(%seen = %5, %done_1 = %c0) -> (vector<[16]xi8>, index) {
      %27 = arith.addi %0, %at : index
      %28 = vec.vscale
      %29 = arith.muli %28, %c16 : index
      %30 = arith.muli %29, %c2 : index
      %31 = arith.muli %29, %c3 : index
      %32 = vector.load %src[%27] : memref<?xi8>, vector<[16]xi8>
      %33 = arith.addi %27, %29 : index
      %34 = vector.load %src[%33] : memref<?xi8>, vector<[16]xi8>
      %35 = arith.addi %27, %30 : index
      %36 = vector.load %src[%35] : memref<?xi8>, vector<[16]xi8>
      %37 = arith.addi %27, %31 : index
      %38 = vector.load %src[%37] : memref<?xi8>, vector<[16]xi8>
      %39 = arith.shrui %32, %6 : vector<[16]xi8>
      %40 = sve.histseg %20, %39 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
      %41 = arith.shrui %34, %6 : vector<[16]xi8>
      %42 = sve.histseg %20, %41 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
      %43 = arith.shrui %36, %6 : vector<[16]xi8>
      %44 = sve.histseg %20, %43 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
      %45 = arith.shrui %38, %6 : vector<[16]xi8>
      %46 = sve.histseg %20, %45 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
      %47 = arith.ori %40, %42 : vector<[16]xi8>
      %48 = arith.ori %44, %46 : vector<[16]xi8>
      %49 = arith.ori %47, %48 : vector<[16]xi8>
      %50 = arith.ori %seen, %49 : vector<[16]xi8>
      %51 = arith.addi %at, %23 : index
      scf.yield %50, %51 : vector<[16]xi8>, index
    }
    %seen_1 = scf.for %at_1 = %done to %13 step %vector_bytes_2 iter_args(%seen_2 = %26) -> (vector<[16]xi8>) {
      %52 = arith.subi %13, %at_1 : index
      %53 = vector.create_mask %52 : vector<[16]xi1>
      %54 = arith.addi %0, %at_1 : index
      %55 = vector.maskedload %src[%54], %53, %5 : memref<?xi8>, vector<[16]xi1>, vector<[16]xi8> into vector<[16]xi8>
      %56 = arith.shrui %55, %6 : vector<[16]xi8>
      %57 = vec.select %53, %56, %7 : (vector<[16]xi1>, vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
      %58 = sve.histseg %20, %57 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
      %59 = arith.ori %seen_2, %58 : vector<[16]xi8>
      scf.yield %59 : vector<[16]xi8>
    }
    %60 = vec.cmp eq, %seen_1, %5 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi1>
    %61 = vec.select %60, %5, %22 : (vector<[16]xi1>, vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
    %62 = vector.bitcast %61 : vector<[16]xi8> to vector<[8]xi16>
    %63 = vector.reduction <or>, %62 : vector<[8]xi16> into i16
    %groups = arith.extui %63 : i16 to i32
    %64 = arith.cmpi slt, %13, %1 : index
    %groups_1 = scf.if %64 -> (i32) {
      %65 = math.ctpop %groups : i32
      %66 = arith.cmpi uge, %65, %c14_i32 : i32
      %67 = scf.if %66 -> (i32) {
        scf.yield %c65535_i32 : i32
      } else {
        %68 = arith.addi %0, %13 : index
        %69 = arith.subi %1, %13 : index
        %70 = vec.vscale
        %vector_bytes_3 = arith.muli %70, %c16 : index
        %71 = vec.step : vector<[16]xi8>
        %72 = arith.andi %71, %2 : vector<[16]xi8>
        %73 = arith.shrui %72, %3 : vector<[16]xi8>
        %74 = arith.andi %72, %3 : vector<[16]xi8>
        %75 = arith.shli %74, %4 : vector<[16]xi8>
        %76 = arith.ori %73, %75 : vector<[16]xi8>
        %77 = arith.shrui %72, %3 : vector<[16]xi8>
        %78 = arith.shli %3, %77 : vector<[16]xi8>
        %79 = arith.muli %vector_bytes_3, %c4 : index
        %80 = arith.subi %69, %79 : index
        %81 = arith.addi %80, %c1 : index
        %82, %done_2 = scf.for %at_2 = %c0 to %81 step %79 iter_args(%seen_3 = %5, %done_3 = %c0) -> (vector<[16]xi8>, index) {
          %83 = arith.addi %68, %at_2 : index
          %84 = vec.vscale
          %85 = arith.muli %84, %c16 : index
          %86 = arith.muli %85, %c2 : index
          %87 = arith.muli %85, %c3 : index
          %88 = vector.load %src[%83] : memref<?xi8>, vector<[16]xi8>
          %89 = arith.addi %83, %85 : index
          %90 = vector.load %src[%89] : memref<?xi8>, vector<[16]xi8>
          %91 = arith.addi %83, %86 : index
          %92 = vector.load %src[%91] : memref<?xi8>, vector<[16]xi8>
          %93 = arith.addi %83, %87 : index
          %94 = vector.load %src[%93] : memref<?xi8>, vector<[16]xi8>
          %95 = arith.shrui %88, %6 : vector<[16]xi8>
          %96 = sve.histseg %76, %95 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
          %97 = arith.shrui %90, %6 : vector<[16]xi8>
          %98 = sve.histseg %76, %97 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
          %99 = arith.shrui %92, %6 : vector<[16]xi8>
          %100 = sve.histseg %76, %99 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
          %101 = arith.shrui %94, %6 : vector<[16]xi8>
          %102 = sve.histseg %76, %101 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
          %103 = arith.ori %96, %98 : vector<[16]xi8>
          %104 = arith.ori %100, %102 : vector<[16]xi8>
          %105 = arith.ori %103, %104 : vector<[16]xi8>
          %106 = arith.ori %seen_3, %105 : vector<[16]xi8>
          %107 = arith.addi %at_2, %79 : index
          scf.yield %106, %107 : vector<[16]xi8>, index
        }
        %seen_4 = scf.for %at_3 = %done_2 to %69 step %vector_bytes_3 iter_args(%seen_5 = %82) -> (vector<[16]xi8>) {
          %108 = arith.subi %69, %at_3 : index
          %109 = vector.create_mask %108 : vector<[16]xi1>
          %110 = arith.addi %68, %at_3 : index
          %111 = vector.maskedload %src[%110], %109, %5 : memref<?xi8>, vector<[16]xi1>, vector<[16]xi8> into vector<[16]xi8>
          %112 = arith.shrui %111, %6 : vector<[16]xi8>
          %113 = vec.select %109, %112, %7 : (vector<[16]xi1>, vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
          %114 = sve.histseg %76, %113 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
          %115 = arith.ori %seen_5, %114 : vector<[16]xi8>
          scf.yield %115 : vector<[16]xi8>
        }
        %116 = vec.cmp eq, %seen_4, %5 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi1>
        %117 = vec.select %116, %5, %78 : (vector<[16]xi1>, vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %118 = vector.bitcast %117 : vector<[16]xi8> to vector<[8]xi16>
        %119 = vector.reduction <or>, %118 : vector<[8]xi16> into i16
        %120 = arith.extui %119 : i16 to i32
        %121 = arith.ori %groups, %120 : i32
        scf.yield %121 : i32
      }
      scf.yield %67 : i32
    } else {
      scf.yield %groups : i32
    }
    %122, %done_4 = scf.while (%remaining = %groups_1, %123 = %c0) : (i32, index) -> (i32, index) {
      %124 = arith.cmpi ne, %remaining, %c0_i32 : i32
      scf.condition(%124) %remaining, %123 : i32, index
    } do {
    ^bb0(%remaining_1: i32, %done_5: index):
      %125 = arith.ori %remaining_1, %c65536_i32 : i32
      %126 = math.cttz %125 : i32
      %127 = arith.subi %remaining_1, %c1_i32 : i32
      %remaining_2 = arith.andi %remaining_1, %127 : i32
      %128 = arith.extui %126 : i32 to i64
      %group = arith.index_cast %128 : i64 to index
      %129 = vec.step : vector<[16]xi8>
      %130 = arith.andi %129, %2 : vector<[16]xi8>
      %131 = arith.muli %group, %c16 : index
      %132 = arith.index_cast %131 : index to i8
      %133 = vector.broadcast %132 : i8 to vector<[16]xi8>
      %bins = arith.addi %130, %133 : vector<[16]xi8>
      %134 = vec.vscale
      %vector_bytes_4 = arith.muli %134, %c16 : index
      %135 = arith.muli %vector_bytes_4, %group : index
      %136 = vec.vscale
      %137 = arith.muli %136, %c8 : index
      %138 = arith.addi %135, %137 : index
      %139 = vector.load %counters[%135] : memref<4352xi16>, vector<[8]xi16>
      %140 = vector.load %counters[%138] : memref<4352xi16>, vector<[8]xi16>
      %141 = arith.ori %remaining_2, %c65536_i32 : i32
      %142 = math.cttz %141 : i32
      %143 = arith.subi %remaining_2, %c1_i32 : i32
      %144 = arith.andi %remaining_2, %143 : i32
      %145 = arith.extui %142 : i32 to i64
      %group_1 = arith.index_cast %145 : i64 to index
      %146 = vec.step : vector<[16]xi8>
      %147 = arith.andi %146, %2 : vector<[16]xi8>
      %148 = arith.muli %group_1, %c16 : index
      %149 = arith.index_cast %148 : index to i8
      %150 = vector.broadcast %149 : i8 to vector<[16]xi8>
      %bins_1 = arith.addi %147, %150 : vector<[16]xi8>
      %151 = vec.vscale
      %vector_bytes_5 = arith.muli %151, %c16 : index
      %152 = arith.muli %vector_bytes_5, %group_1 : index
      %153 = vec.vscale
      %154 = arith.muli %153, %c8 : index
      %155 = arith.addi %152, %154 : index
      %156 = vector.load %counters[%152] : memref<4352xi16>, vector<[8]xi16>
      %157 = vector.load %counters[%155] : memref<4352xi16>, vector<[8]xi16>
      %158 = arith.subi %1, %9 : index
      %159 = arith.addi %158, %c1 : index
      %even, %odd, %even_1, %odd_1, %done_6 = scf.for %at_4 = %c0 to %159 step %9 iter_args(%even_2 = %139, %odd_2 = %140, %even_3 = %156, %odd_3 = %157, %done_7 = %c0) -> (vector<[8]xi16>, vector<[8]xi16>, vector<[8]xi16>, vector<[8]xi16>, index) {
        %160 = arith.addi %0, %at_4 : index
        %161 = vec.vscale
        %162 = arith.muli %161, %c16 : index
        %163 = arith.muli %162, %c2 : index
        %164 = arith.muli %162, %c3 : index
        %165 = arith.muli %162, %c4 : index
        %166 = arith.muli %162, %c5 : index
        %167 = arith.muli %162, %c6 : index
        %168 = arith.muli %162, %c7 : index
        %169 = arith.muli %162, %c8 : index
        %170 = arith.muli %162, %c9 : index
        %171 = arith.muli %162, %c10 : index
        %172 = arith.muli %162, %c11 : index
        %173 = arith.muli %162, %c12 : index
        %174 = arith.muli %162, %c13 : index
        %175 = arith.muli %162, %c14 : index
        %176 = vector.load %src[%160] : memref<?xi8>, vector<[16]xi8>
        %177 = arith.addi %160, %162 : index
        %178 = vector.load %src[%177] : memref<?xi8>, vector<[16]xi8>
        %179 = arith.addi %160, %163 : index
        %180 = vector.load %src[%179] : memref<?xi8>, vector<[16]xi8>
        %181 = arith.addi %160, %164 : index
        %182 = vector.load %src[%181] : memref<?xi8>, vector<[16]xi8>
        %183 = arith.addi %160, %165 : index
        %184 = vector.load %src[%183] : memref<?xi8>, vector<[16]xi8>
        %185 = arith.addi %160, %166 : index
        %186 = vector.load %src[%185] : memref<?xi8>, vector<[16]xi8>
        %187 = arith.addi %160, %167 : index
        %188 = vector.load %src[%187] : memref<?xi8>, vector<[16]xi8>
        %189 = arith.addi %160, %168 : index
        %190 = vector.load %src[%189] : memref<?xi8>, vector<[16]xi8>
        %191 = arith.addi %160, %169 : index
        %192 = vector.load %src[%191] : memref<?xi8>, vector<[16]xi8>
        %193 = arith.addi %160, %170 : index
        %194 = vector.load %src[%193] : memref<?xi8>, vector<[16]xi8>
        %195 = arith.addi %160, %171 : index
        %196 = vector.load %src[%195] : memref<?xi8>, vector<[16]xi8>
        %197 = arith.addi %160, %172 : index
        %198 = vector.load %src[%197] : memref<?xi8>, vector<[16]xi8>
        %199 = arith.addi %160, %173 : index
        %200 = vector.load %src[%199] : memref<?xi8>, vector<[16]xi8>
        %201 = arith.addi %160, %174 : index
        %202 = vector.load %src[%201] : memref<?xi8>, vector<[16]xi8>
        %203 = arith.addi %160, %175 : index
        %204 = vector.load %src[%203] : memref<?xi8>, vector<[16]xi8>
        %205 = sve.histseg %bins, %176 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %206 = sve.histseg %bins, %178 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %207 = sve.histseg %bins, %180 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %208 = sve.histseg %bins, %182 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %209 = sve.histseg %bins, %184 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %210 = sve.histseg %bins, %186 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %211 = sve.histseg %bins, %188 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %212 = sve.histseg %bins, %190 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %213 = sve.histseg %bins, %192 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %214 = sve.histseg %bins, %194 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %215 = sve.histseg %bins, %196 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %216 = sve.histseg %bins, %198 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %217 = sve.histseg %bins, %200 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %218 = sve.histseg %bins, %202 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %219 = sve.histseg %bins, %204 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %220 = arith.addi %206, %207 : vector<[16]xi8>
        %221 = arith.addi %205, %220 : vector<[16]xi8>
        %222 = arith.addi %208, %209 : vector<[16]xi8>
        %223 = arith.addi %210, %211 : vector<[16]xi8>
        %224 = arith.addi %222, %223 : vector<[16]xi8>
        %225 = arith.addi %221, %224 : vector<[16]xi8>
        %226 = arith.addi %212, %213 : vector<[16]xi8>
        %227 = arith.addi %214, %215 : vector<[16]xi8>
        %228 = arith.addi %226, %227 : vector<[16]xi8>
        %229 = arith.addi %216, %217 : vector<[16]xi8>
        %230 = arith.addi %218, %219 : vector<[16]xi8>
        %231 = arith.addi %229, %230 : vector<[16]xi8>
        %232 = arith.addi %228, %231 : vector<[16]xi8>
        %233 = arith.addi %225, %232 : vector<[16]xi8>
        %234 = sve.uaddwb %even_2, %233 : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[8]xi16>
        %235 = sve.uaddwt %odd_2, %233 : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[8]xi16>
        %236 = sve.histseg %bins_1, %176 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %237 = sve.histseg %bins_1, %178 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %238 = sve.histseg %bins_1, %180 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %239 = sve.histseg %bins_1, %182 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %240 = sve.histseg %bins_1, %184 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %241 = sve.histseg %bins_1, %186 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %242 = sve.histseg %bins_1, %188 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %243 = sve.histseg %bins_1, %190 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %244 = sve.histseg %bins_1, %192 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %245 = sve.histseg %bins_1, %194 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %246 = sve.histseg %bins_1, %196 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %247 = sve.histseg %bins_1, %198 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %248 = sve.histseg %bins_1, %200 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %249 = sve.histseg %bins_1, %202 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %250 = sve.histseg %bins_1, %204 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
        %251 = arith.addi %237, %238 : vector<[16]xi8>
        %252 = arith.addi %236, %251 : vector<[16]xi8>
        %253 = arith.addi %239, %240 : vector<[16]xi8>
        %254 = arith.addi %241, %242 : vector<[16]xi8>
        %255 = arith.addi %253, %254 : vector<[16]xi8>
        %256 = arith.addi %252, %255 : vector<[16]xi8>
        %257 = arith.addi %243, %244 : vector<[16]xi8>
        %258 = arith.addi %245, %246 : vector<[16]xi8>
        %259 = arith.addi %257, %258 : vector<[16]xi8>
        %260 = arith.addi %247, %248 : vector<[16]xi8>
        %261 = arith.addi %249, %250 : vector<[16]xi8>
        %262 = arith.addi %260, %261 : vector<[16]xi8>
        %263 = arith.addi %259, %262 : vector<[16]xi8>
        %264 = arith.addi %256, %263 : vector<[16]xi8>
        %265 = sve.uaddwb %even_3, %264 : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[8]xi16>
        %266 = sve.uaddwt %odd_3, %264 : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[8]xi16>
        %267 = arith.addi %at_4, %9 : index
        scf.yield %234, %235, %265, %266, %267 : vector<[8]xi16>, vector<[8]xi16>, vector<[8]xi16>, vector<[8]xi16>, index
      }
      %268 = arith.cmpi slt, %done_6, %1 : index
      %269, %even_4, %odd_4, %even_5, %odd_5 = scf.if %268 -> (index, vector<[8]xi16>, vector<[8]xi16>, vector<[8]xi16>, vector<[8]xi16>) {
        %tail, %tail_1, %270 = scf.for %at_5 = %done_6 to %1 step %10 iter_args(%tail_2 = %5, %tail_3 = %5, %done_8 = %done_6) -> (vector<[16]xi8>, vector<[16]xi8>, index) {
          %271 = arith.addi %0, %at_5 : index
          %272 = arith.subi %1, %at_5 : index
          %273 = vec.vscale
          %274 = arith.muli %273, %c16 : index
          %275 = arith.muli %274, %c2 : index
          %276 = vector.create_mask %272 : vector<[16]xi1>
          %277 = vector.maskedload %src[%271], %276, %5 : memref<?xi8>, vector<[16]xi1>, vector<[16]xi8> into vector<[16]xi8>
          %278 = arith.subi %272, %274 : index
          %279 = vector.create_mask %278 : vector<[16]xi1>
          %280 = arith.addi %271, %274 : index
          %281 = vector.maskedload %src[%280], %279, %5 : memref<?xi8>, vector<[16]xi1>, vector<[16]xi8> into vector<[16]xi8>
          %282 = arith.subi %272, %275 : index
          %283 = vector.create_mask %282 : vector<[16]xi1>
          %284 = arith.addi %271, %275 : index
          %285 = vector.maskedload %src[%284], %283, %5 : memref<?xi8>, vector<[16]xi1>, vector<[16]xi8> into vector<[16]xi8>
          %286 = sve.histseg %bins, %277 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
          %287 = sve.histseg %bins, %281 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
          %288 = sve.histseg %bins, %285 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
          %289 = arith.addi %287, %288 : vector<[16]xi8>
          %290 = arith.addi %286, %289 : vector<[16]xi8>
          %291 = arith.addi %tail_2, %290 : vector<[16]xi8>
          %292 = sve.histseg %bins_1, %277 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
          %293 = sve.histseg %bins_1, %281 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
          %294 = sve.histseg %bins_1, %285 : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
          %295 = arith.addi %293, %294 : vector<[16]xi8>
          %296 = arith.addi %292, %295 : vector<[16]xi8>
          %297 = arith.addi %tail_3, %296 : vector<[16]xi8>
          %298 = arith.addi %at_5, %10 : index
          scf.yield %291, %297, %298 : vector<[16]xi8>, vector<[16]xi8>, index
        }
        %299 = sve.uaddwb %even, %tail : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[8]xi16>
        %300 = sve.uaddwt %odd, %tail : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[8]xi16>
        %301 = sve.uaddwb %even_1, %tail_1 : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[8]xi16>
        %302 = sve.uaddwt %odd_1, %tail_1 : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[8]xi16>
        scf.yield %270, %299, %300, %301, %302 : index, vector<[8]xi16>, vector<[8]xi16>, vector<[8]xi16>, vector<[8]xi16>
      } else {
        scf.yield %done_6, %even, %odd, %even_1, %odd_1 : index, vector<[8]xi16>, vector<[8]xi16>, vector<[8]xi16>, vector<[8]xi16>
      }
      %303 = vec.vscale
      %vector_bytes_6 = arith.muli %303, %c16 : index
      %304 = arith.muli %vector_bytes_6, %group : index
      %305 = vec.vscale
      %306 = arith.muli %305, %c8 : index
      %307 = arith.addi %304, %306 : index
      vector.store %even_4, %counters[%304] : memref<4352xi16>, vector<[8]xi16>
      vector.store %odd_4, %counters[%307] : memref<4352xi16>, vector<[8]xi16>
      %308 = vec.vscale
      %vector_bytes_7 = arith.muli %308, %c16 : index
      %309 = arith.muli %vector_bytes_7, %group_1 : index
      %310 = vec.vscale
      %311 = arith.muli %310, %c8 : index
      %312 = arith.addi %309, %311 : index
      vector.store %even_5, %counters[%309] : memref<4352xi16>, vector<[8]xi16>
      vector.store %odd_5, %counters[%312] : memref<4352xi16>, vector<[8]xi16>
      scf.yield %144, %269 : i32, index
    }
    %313 = arith.andi %groups_1, %c1_i32 : i32
    %314 = arith.cmpi eq, %313, %c0_i32 : i32
    %315 = arith.subi %done_4, %1 : index
    %316 = arith.select %314, %c0, %315 : index
    func.return %316 : index
  }
  func.func private @histogram(%src: memref<?xi8>, %0: memref<?xi32>) attributes {no_inline} {
    %counters = memref.alloca() {alignment = 64 : i64} : memref<4352xi16>
    %c16 = arith.constant 16 : index
    %c15 = arith.constant 15 : index
    %c7680 = arith.constant 7680 : index
    %c8 = arith.constant 8 : index
    %c0_i16 = arith.constant 0 : i16
    %1 = vector.broadcast %c0_i16 : i16 to vector<[8]xi16>
    %c0 = arith.constant 0 : index
    %c17 = arith.constant 17 : index
    %c1 = arith.constant 1 : index
    %c6 = arith.constant 6 : index
    %c1_i64 = arith.constant 1 : i64
    %2 = vector.broadcast %c1_i64 : i64 to vector<[2]xi64>
    %c0_i64 = arith.constant 0 : i64
    %3 = vector.broadcast %c0_i64 : i64 to vector<[2]xi64>
    %4 = arith.constant dense<0> : vector<8xi16>
    %5 = vec.vscale
    %vector_bytes = arith.muli %5, %c16 : index
    %6 = arith.muli %vector_bytes, %c15 : index
    %7 = arith.divui %c7680, %6 : index
    %batch = arith.muli %7, %6 : index
    scf.for %group = %c0 to %c17 step %c1 {
      %8 = vec.vscale
      %vector_bytes_1 = arith.muli %8, %c16 : index
      %9 = arith.muli %vector_bytes_1, %group : index
      %10 = vec.vscale
      %11 = arith.muli %10, %c8 : index
      %12 = arith.addi %9, %11 : index
      vector.store %1, %counters[%9] : memref<4352xi16>, vector<[8]xi16>
      vector.store %1, %counters[%12] : memref<4352xi16>, vector<[8]xi16>
    }
    %false_zeros = scf.for %start = %c0 to %c6 step %batch iter_args(%false_zeros_1 = %c0) -> (index) {
      %13 = arith.subi %c6, %start : index
      %size = arith.minui %batch, %13 : index
      %14 = func.call @count_bytes(%src, %start, %size, %counters) : (memref<?xi8>, index, index, memref<4352xi16>) -> index
      %15 = arith.addi %false_zeros_1, %14 : index
      scf.yield %15 : index
    }
    %16 = vec.vscale
    %17 = arith.cmpi sgt, %16, %c1 : index
    scf.if %17 {
      %18 = vec.step : vector<[2]xi64>
      %19 = arith.andi %18, %2 : vector<[2]xi64>
      %20 = vec.cmp eq, %19, %3 : (vector<[2]xi64>, vector<[2]xi64>) -> vector<[2]xi1>
      scf.for %group_1 = %c0 to %c16 step %c1 {
        %21 = vec.vscale
        %vector_bytes_2 = arith.muli %21, %c16 : index
        %22 = arith.muli %vector_bytes_2, %group_1 : index
        %23 = vec.vscale
        %24 = arith.muli %23, %c8 : index
        %25 = arith.addi %22, %24 : index
        %26 = vec.vscale
        %vector_bytes_3 = arith.muli %26, %c16 : index
        %27 = arith.muli %vector_bytes_3, %group_1 : index
        %28 = vec.vscale
        %29 = arith.muli %28, %c8 : index
        %30 = arith.addi %27, %29 : index
        %31 = vector.load %counters[%27] : memref<4352xi16>, vector<[8]xi16>
        %32 = vector.load %counters[%30] : memref<4352xi16>, vector<[8]xi16>
        %33 = vector.bitcast %31 : vector<[8]xi16> to vector<[2]xi64>
        %34 = vec.select %20, %33, %3 : (vector<[2]xi1>, vector<[2]xi64>, vector<[2]xi64>) -> vector<[2]xi64>
        %35 = vector.reduction <add>, %34 : vector<[2]xi64> into i64
        %36 = vec.select %20, %3, %33 : (vector<[2]xi1>, vector<[2]xi64>, vector<[2]xi64>) -> vector<[2]xi64>
        %37 = vector.reduction <add>, %36 : vector<[2]xi64> into i64
        %38 = vector.broadcast %35 : i64 to vector<1xi64>
        %39 = vector.broadcast %37 : i64 to vector<1xi64>
        %40 = vector.shuffle %38, %39 [0, 1] : vector<1xi64>, vector<1xi64>
        %41 = vector.bitcast %40 : vector<2xi64> to vector<8xi16>
        vector.store %41, %counters[%22] : memref<4352xi16>, vector<8xi16>
        %42 = vector.bitcast %32 : vector<[8]xi16> to vector<[2]xi64>
        %43 = vec.select %20, %42, %3 : (vector<[2]xi1>, vector<[2]xi64>, vector<[2]xi64>) -> vector<[2]xi64>
        %44 = vector.reduction <add>, %43 : vector<[2]xi64> into i64
        %45 = vec.select %20, %3, %42 : (vector<[2]xi1>, vector<[2]xi64>, vector<[2]xi64>) -> vector<[2]xi64>
        %46 = vector.reduction <add>, %45 : vector<[2]xi64> into i64
        %47 = vector.broadcast %44 : i64 to vector<1xi64>
        %48 = vector.broadcast %46 : i64 to vector<1xi64>
        %49 = vector.shuffle %47, %48 [0, 1] : vector<1xi64>, vector<1xi64>
        %50 = vector.bitcast %49 : vector<2xi64> to vector<8xi16>
        vector.store %50, %counters[%25] : memref<4352xi16>, vector<8xi16>
      }
    }
    %51 = arith.index_cast %false_zeros : index to i16
    %52 = arith.subi %c0_i16, %51 : i16
    %53 = vector.broadcast %52 : i16 to vector<8xi16>
    %54 = scf.for %group_2 = %c0 to %c16 step %c1 iter_args(%carry = %53) -> (vector<8xi16>) {
      %55 = vec.vscale
      %vector_bytes_4 = arith.muli %55, %c16 : index
      %56 = arith.muli %vector_bytes_4, %group_2 : index
      %57 = vec.vscale
      %58 = arith.muli %57, %c8 : index
      %59 = arith.addi %56, %58 : index
      %60 = vector.load %counters[%56] : memref<4352xi16>, vector<8xi16>
      %61 = vector.load %counters[%59] : memref<4352xi16>, vector<8xi16>
      %62 = arith.addi %60, %61 : vector<8xi16>
      %63 = vector.shuffle %4, %62 [7, 8, 9, 10, 11, 12, 13, 14] : vector<8xi16>, vector<8xi16>
      %64 = arith.addi %62, %63 : vector<8xi16>
      %65 = vector.shuffle %4, %64 [6, 7, 8, 9, 10, 11, 12, 13] : vector<8xi16>, vector<8xi16>
      %66 = arith.addi %64, %65 : vector<8xi16>
      %67 = vector.shuffle %4, %66 [4, 5, 6, 7, 8, 9, 10, 11] : vector<8xi16>, vector<8xi16>
      %68 = arith.addi %66, %67 : vector<8xi16>
      %69 = arith.addi %68, %carry : vector<8xi16>
      %70 = arith.subi %69, %61 : vector<8xi16>
      %71 = vector.shuffle %69, %69 [7, 7, 7, 7, 7, 7, 7, 7] : vector<8xi16>, vector<8xi16>
      %72 = vector.shuffle %70, %69 [0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15] : vector<8xi16>, vector<8xi16>
      %counts = vec.resize %72 : (vector<16xi16>) -> vector<16xi32>
      %73 = arith.muli %group_2, %c16 : index
      vector.store %counts, %0[%73] : memref<?xi32>, vector<16xi32>
      scf.yield %71 : vector<8xi16>
    }
    func.return
  }
  func.func private @find_bin(%0: memref<?xi32>, %1: memref<?xi64>, %2: memref<?xi64>) attributes {no_inline} {
    %c255 = arith.constant 255 : index
    %c2_i64 = arith.constant 2 : i64
    %c0_i64 = arith.constant 0 : i64
    %c254 = arith.constant 254 : index
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c255_i64 = arith.constant 255 : i64
    %3 = memref.load %0[%c255] : memref<?xi32>
    %4 = arith.extui %3 : i32 to i64
    %5 = arith.minui %c2_i64, %4 : i64
    %passed_bins, %passed = scf.for %bin = %c0 to %c255 step %c1 iter_args(%passed_bins_1 = %c0_i64, %passed_1 = %c0_i64) -> (i64, i64) {
      %6 = arith.subi %c254, %bin : index
      %7 = memref.load %0[%6] : memref<?xi32>
      %8 = arith.extui %7 : i32 to i64
      %9 = arith.subi %4, %8 : i64
      %10 = arith.cmpi ult, %9, %5 : i64
      %11 = arith.extui %10 : i1 to i64
      %12 = arith.addi %passed_bins_1, %11 : i64
      %13 = arith.select %10, %9, %passed_1 : i64
      scf.yield %12, %13 : i64, i64
    }
    %14 = arith.subi %c255_i64, %passed_bins : i64
    %15 = arith.subi %5, %passed : i64
    memref.store %14, %1[%c0] : memref<?xi64>
    memref.store %15, %2[%c0] : memref<?xi64>
    func.return
  }
  func.func private @collect(%src: memref<?xi8>, %0: memref<?xi64>, %1: memref<?xi64>, %result0: memref<?xi8>, %result1: memref<?xi64>) attributes {no_inline} {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c6 = arith.constant 6 : index
    %c0_i64 = arith.constant 0 : i64
    %c1 = arith.constant 1 : index
    %c0_i8 = arith.constant 0 : i8
    %c-1_i64 = arith.constant -1 : i64
    %2 = memref.load %0[%c0] : memref<?xi64>
    %3 = arith.trunci %2 : i64 to i8
    %4 = memref.load %1[%c0] : memref<?xi64>
    %found, %5, %6 = scf.while (%found_1 = %c0, %7 = %4, %col = %c0) : (index, i64, index) -> (index, i64, index) {
      %8 = arith.cmpi slt, %found_1, %c2 : index
      %9 = arith.cmpi slt, %col, %c6 : index
      %10 = arith.andi %8, %9 : i1
      scf.condition(%10) %found_1, %7, %col : index, i64, index
    } do {
    ^bb0(%found_2: index, %ties: i64, %col_1: index):
      %11 = memref.load %src[%col_1] : memref<?xi8>
      %12 = arith.cmpi ugt, %11, %3 : i8
      %13 = arith.cmpi eq, %11, %3 : i8
      %14 = arith.cmpi ne, %ties, %c0_i64 : i64
      %15 = arith.andi %13, %14 : i1
      %16 = arith.ori %12, %15 : i1
      %17, %18 = scf.if %16 -> (index, i64) {
        %19 = arith.index_cast %col_1 : index to i64
        memref.store %11, %result0[%found_2] : memref<?xi8>
        memref.store %19, %result1[%found_2] : memref<?xi64>
        %20 = arith.addi %found_2, %c1 : index
        %21 = arith.extui %15 : i1 to i64
        %22 = arith.subi %ties, %21 : i64
        scf.yield %20, %22 : index, i64
      } else {
        scf.yield %found_2, %ties : index, i64
      }
      %23 = arith.addi %col_1, %c1 : index
      scf.yield %17, %18, %23 : index, i64, index
    }
    scf.for %i = %found to %c2 step %c1 {
      memref.store %c0_i8, %result0[%i] : memref<?xi8>
    }
    scf.for %i_1 = %found to %c2 step %c1 {
      memref.store %c-1_i64, %result1[%i_1] : memref<?xi64>
    }
    func.return
  }
}
